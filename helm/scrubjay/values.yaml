# See docs/operators/kubernetes.md. Postgres and Redis are your own, and the chart creates no Secret.

image:
  # Build it from the Dockerfile, and push it to a registry of your own.
  repository: scrubjay
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# How the names of the logins' Secrets begin. `scrubjay kubernetes logins` prints them.
loginSecrets: scrubjay-login

# For each secret setting, the existing Secret that holds it under the setting's own name. A pod gets
# only those that it uses. A gateway, or the sync worker, runs once its token is named here.
secrets:
  SCRUBJAY_REDIS_URL: scrubjay
  SCRUBJAY_SLACK_BOT_TOKEN: ""
  SCRUBJAY_SLACK_APP_TOKEN: ""
  SCRUBJAY_DISCORD_TOKEN: ""
  SCRUBJAY_SMTP_URL: ""
  SCRUBJAY_MONITOR_URL: ""
  SCRUBJAY_LLM_KEY: ""
  SCRUBJAY_NOTION_TOKEN: ""
  SCRUBJAY_DRIVE_KEY: ""
  SCRUBJAY_CONFLUENCE_TOKEN: ""
  SCRUBJAY_IMAP_PASSWORD: ""
  SCRUBJAY_GIT_READ_TOKEN: ""
  SCRUBJAY_GIT_TOKEN: ""

# Any other setting, for every pod. Put Discord's ids in quotes, or YAML rounds them.
settings:
  # "::" on a cluster that has only IPv6.
  SCRUBJAY_HOST: 0.0.0.0
  SCRUBJAY_LOG_FORMAT: json

# For every pod. Each process below also takes a `pod` of its own, which is laid over this one.
pod:
  annotations: {}
  labels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  serviceAccountName: ""
  # Such as a certificate authority, an SSH key or a proxy's address.
  env: []
  volumes: []
  volumeMounts: []
  # Set the ids to null where the cluster assigns them.
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: {type: RuntimeDefault}

# No process has a CPU limit: an answer takes every core for a moment, and throttling only slows it.

api:
  replicas: 2
  autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 6, cpuPercent: 80}
  resources:
    requests: {cpu: 500m, memory: 1792Mi}
    limits: {memory: 3072Mi}

slack:
  # At most 4. Slack allows 10 connections, a roll-out adds a pod, and each holds two as it renews.
  replicas: 1
  resources:
    requests: {cpu: 500m, memory: 1792Mi}
    limits: {memory: 3072Mi}

# Always one pod, stopped before the next starts: Discord sends every event to every session.
discord:
  resources:
    requests: {cpu: 500m, memory: 1792Mi}
    limits: {memory: 3072Mi}

# The Celery worker that sends cards and climbs chains.
alerts:
  replicas: 2
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 512Mi}

# The Celery worker that embeds text, ages memories and exports to git.
index:
  replicas: 1
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 4, cpuPercent: 80}
  resources:
    requests: {cpu: 500m, memory: 768Mi}
    limits: {memory: 2048Mi}

# Follows the sources that `scrubjay sync add` names.
sync:
  # Runs it with no credential named: for a folder, or a repository that is public or reached by SSH.
  enabled: false
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 2048Mi}

# Two are harmless, but an alerts worker stands in for a missing one anyway.
scheduler:
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}

# A Job that runs before each install and upgrade, as the database's owner.
migrate:
  deadlineSeconds: 1800
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}

# An idle pod in which to run commands with `kubectl exec`.
console:
  enabled: true
  # `owner` adds the commands that need other logins, such as import and backup, and every secret.
  login: operator
  resources:
    requests: {cpu: 10m, memory: 128Mi}
    limits: {memory: 2048Mi}

service:
  type: ClusterIP
  port: 80
  annotations: {}

# Also sets SCRUBJAY_PUBLIC_URL, to https://HOST, unless `settings` does.
ingress:
  enabled: false
  host: ""
  className: ""
  # Leave it empty if TLS ends before the Ingress.
  tlsSecret: ""
  # Uploads are up to 50 MB, and ingress-nginx stops at 1 MB unless it is given
  # nginx.ingress.kubernetes.io/proxy-body-size: 51m
  annotations: {}

# Prometheus metrics from the API, the gateways and the scheduler, on the port named `metrics`.
metrics:
  enabled: true

# Closes every port but the API's and the metrics'.
networkPolicy:
  enabled: false
  # NetworkPolicy peers. With none, the API is open to all and the metrics to nobody.
  apiFrom: []
  metricsFrom: []
  # NetworkPolicy egress rules. With none, pods may connect anywhere. Remember DNS.
  egress: []

# For each process with several pods, lets a drain take only one at a time.
disruptionBudgets:
  enabled: true
