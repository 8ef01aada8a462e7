{{/* The processes that these values call for, with each one's command, login and secrets. */}}
{{- define "scrubjay.processes" -}}
{{- $given := .Values.secrets }}
api:
  args: [scrubjay, serve, api]
  login: api
  secrets: [LLM_KEY]
  metrics: true
{{- if $given.SCRUBJAY_SLACK_BOT_TOKEN }}
slack:
  args: [scrubjay, serve, slack]
  login: gateway
  secrets: [SLACK_BOT_TOKEN, SLACK_APP_TOKEN, LLM_KEY]
  metrics: true
{{- end }}
{{- if $given.SCRUBJAY_DISCORD_TOKEN }}
discord:
  args: [scrubjay, serve, discord]
  login: gateway
  secrets: [DISCORD_TOKEN, LLM_KEY]
  metrics: true
  alone: true
{{- end }}
alerts:
  args: [python, -m, scrubjay_workers, alerts]
  login: worker
  secrets: [REDIS_URL, SLACK_BOT_TOKEN, DISCORD_TOKEN, SMTP_URL]
# It sends cards itself while Redis or the workers are down.
scheduler:
  args: [python, -m, scrubjay_workers, scheduler]
  login: worker
  secrets: [REDIS_URL, SLACK_BOT_TOKEN, DISCORD_TOKEN, SMTP_URL, MONITOR_URL]
  metrics: true
index:
  args: [python, -m, scrubjay_workers, index]
  login: worker
  secrets: [REDIS_URL, GIT_TOKEN]
{{- $ofSources := list "NOTION_TOKEN" "DRIVE_KEY" "CONFLUENCE_TOKEN" "IMAP_PASSWORD" "GIT_READ_TOKEN" }}
{{- $syncs := .Values.sync.enabled }}
{{- range $ofSources }}{{ $syncs = or $syncs (get $given (print "SCRUBJAY_" .)) }}{{ end }}
{{- if $syncs }}
sync:
  args: [python, -m, scrubjay_workers, sync]
  login: importer
  secrets: {{ toJson $ofSources }}
{{- end }}
{{- if .Values.console.enabled }}
console:
  args: [sleep, infinity]
  login: {{ .Values.console.login }}
  idle: true
  {{- if eq .Values.console.login "owner" }}
  secrets:
    {{- range $setting, $_ := $given }}
    - {{ trimPrefix "SCRUBJAY_" $setting }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
