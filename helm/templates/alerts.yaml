{{- if .Values.alerts.enabled }}
{{- $own := printf "pipeline=%q" (include "potok.pipelineName" .) }}
{{- $group := first (.Files.Get "files/alerts.yaml" | replace "pipeline=~\".+\"" $own | fromYaml).groups }}
{{- $rules := list }}
{{- $names := list }}
{{- range $group.rules }}
{{- $names = append $names .alert }}
{{- if not (has .alert $.Values.alerts.without) }}
{{- $rules = append $rules (set . "labels" (mergeOverwrite .labels (dict "namespace" $.Release.Namespace) $.Values.alerts.ruleLabels)) }}
{{- end }}
{{- end }}
{{- range .Values.alerts.without }}
{{- if not (has . $names) }}
{{- fail (printf "alerts.without: there is no alert %s; there are %s" . (join ", " $names)) }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "potok.metadata" (dict "root" . "labels" .Values.alerts.labels) | nindent 2 }}
spec:
  groups: {{- set $group "rules" $rules | list | toYaml | nindent 4 }}
{{- end }}
