{{/* A container's `env`. Takes `root`, and whether the pod is a `worker`. */}}
{{- define "potok.variables" -}}
{{- $values := .root.Values -}}
{{- $own := include "potok.memoryVariables" . | fromYamlArray -}}
{{- $settings := dict
  "POTOK_NAME" (include "potok.pipelineName" .root)
  "POTOK_ENV" $values.environment
  "POTOK_BOOTSTRAP" $values.kafka.bootstrap
  "POTOK_REGISTRY" $values.registry.url
  "POTOK_STATE_DIR" "/var/lib/potok"
  "POTOK_LOG" $values.log.level
  "POTOK_LOG_FORMAT" $values.log.format
-}}
{{- if .worker -}}
{{- range $name, $path := dict "POTOK_INSTANCE" "metadata.name" "POTOK_HTTP_ADVERTISE" "status.podIP" -}}
{{- $own = append $own (dict "name" $name "valueFrom" (dict "fieldRef" (dict "fieldPath" $path))) -}}
{{- end -}}
{{- $_ := set $settings "POTOK_HTTP" (printf (contains ":" $values.api.address | ternary "[%s]:9464" "%s:9464") $values.api.address) -}}
{{- $_ = set $settings "POTOK_HTTP_TOKEN" (include "potok.token" .root | fromJson) -}}
{{- if kindIs "bool" $values.standby -}}
{{- $_ = set $settings "POTOK_STANDBY" (toString $values.standby) -}}
{{- end -}}
{{- if $values.otlp.endpoint -}}
{{- $_ = set $settings "OTEL_EXPORTER_OTLP_ENDPOINT" $values.otlp.endpoint -}}
{{- $_ = set $settings "OTEL_EXPORTER_OTLP_PROTOCOL" $values.otlp.protocol -}}
{{- end -}}
{{- end -}}
{{- range $name, $value := $settings -}}
{{- if kindIs "map" $value -}}
{{- $own = append $own (dict "name" $name "valueFrom" (dict "secretKeyRef" (dict "name" $value.secret "key" $value.key))) -}}
{{- else if $value -}}
{{- $own = append $own (dict "name" $name "value" $value) -}}
{{- end -}}
{{- end -}}
{{- range $index, $variable := $values.env -}}
{{- range $own -}}
{{- if eq .name $variable.name -}}
{{- fail (printf "env[%d]: the chart sets %s itself; its README names the value to use" $index .name) -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- concat $own $values.env | toYaml -}}
{{- end -}}

{{/* The `secret` and `key` of the API's token. */}}
{{- define "potok.token" -}}
{{- .Values.api.token | default (dict "secret" (print (include "potok.fullname" .) "-api") "key" "token") | toJson -}}
{{- end -}}
