# Every optional part of the chart, switched on.
image: {repository: images.example.com/scrubjay, tag: "2026.10", pullSecrets: [images]}
secrets:
  SCRUBJAY_SLACK_BOT_TOKEN: chat
  SCRUBJAY_SLACK_APP_TOKEN: chat
  SCRUBJAY_DISCORD_TOKEN: chat
  SCRUBJAY_SMTP_URL: scrubjay
  SCRUBJAY_MONITOR_URL: scrubjay
  SCRUBJAY_LLM_KEY: scrubjay
  SCRUBJAY_NOTION_TOKEN: scrubjay
  SCRUBJAY_DRIVE_KEY: scrubjay
  SCRUBJAY_CONFLUENCE_TOKEN: scrubjay
  SCRUBJAY_IMAP_PASSWORD: scrubjay
  SCRUBJAY_GIT_READ_TOKEN: scrubjay
  SCRUBJAY_GIT_TOKEN: scrubjay
settings:
  SCRUBJAY_DISCORD_SERVER: "1234567890123456789"
  SCRUBJAY_SMTP_FROM: '"Memory: $(HOME) #1" <memory@example.com>'
  SCRUBJAY_CLI_DECISIONS: false
  SCRUBJAY_LLM_TIMEOUT: 7.5
pod:
  labels: {team: tools}
  annotations: {example.com/owner: tools}
  nodeSelector: {kubernetes.io/arch: amd64}
  tolerations: [{key: spot, operator: Exists}]
  env: [{name: PGSSLROOTCERT, value: /etc/postgres/ca.pem}]
  volumes: [{name: authority, configMap: {name: authority}}]
  volumeMounts: [{name: authority, mountPath: /etc/postgres}]
api:
  autoscaling: {enabled: true}
slack: {replicas: 2}
index:
  autoscaling: {enabled: true}
  pod:
    nodeSelector: {pool: batch}
ingress: {enabled: true, host: memory.example.com, className: traefik, tlsSecret: memory-tls}
networkPolicy:
  enabled: true
  apiFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  egress: [{ports: [{port: 53, protocol: UDP}, {port: 443}, {port: 5432}, {port: 6379}]}]
