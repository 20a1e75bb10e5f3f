{{- if .Values.dashboard.enabled }}
{{- $name := include "potok.pipelineName" . }}
{{- $dashboard := .Files.Get "files/dashboard.json" | fromJson }}
{{- /* Grafana refuses two dashboards with one uid or title, and its sidecar keeps all files in one folder. */}}
{{- $uid := printf "%s/%s" .Release.Namespace .Release.Name | sha256sum | trunc 12 | print "potok-" }}
{{- $_ := set (set $dashboard "uid" $uid) "title" (printf "Potok: %s/%s" .Release.Namespace .Release.Name) }}
{{- $_ = set (last $dashboard.templating.list) "current" (dict "text" $name "value" $name) }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "potok.metadata" (dict "root" . "suffix" "dashboard" "labels" .Values.dashboard.labels) | nindent 2 }}
data:
  {{ $uid }}.json: {{ toJson $dashboard | quote }}
{{- end }}
