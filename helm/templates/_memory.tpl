{{/* A quantity that values.schema.json has let through, in MiB. */}}
{{- define "potok.mebibytes" -}}
{{- $units := dict "M" 1e6 "G" 1e9 "T" 1e12 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $unit := regexFind "[A-Za-z]+" . -}}
{{- div (mulf (trimSuffix $unit .) (get $units $unit) | int64) 1048576 -}}
{{- end -}}

{{/*
The variables that divide a pod's memory limit between the worker and a companion's JVM.
Takes `root`, and whether the pod is a `worker`. A command's pod has a smaller limit, so its JVM gets at most half.
*/}}
{{- define "potok.memoryVariables" -}}
{{- $values := .root.Values -}}
{{- $field := .worker | ternary "resources.limits.memory" "apply.resources.limits.memory" -}}
{{- $limit := include "potok.mebibytes" (.worker | ternary $values.resources $values.apply.resources).limits.memory | int64 -}}
{{- $companion := include "potok.mebibytes" ($values.companion.memory | default "0Mi") | int64 -}}
{{- if and $values.companion.memory (lt $companion 256) -}}
{{- fail "companion.memory: a JVM needs at least 256Mi" -}}
{{- else if not .worker -}}
{{- $companion = min $companion (div $limit 2) -}}
{{- end -}}
{{- $budget := div (mul (sub $limit $companion) $values.memoryPercent) 100 -}}
{{- if lt $budget 64 -}}
{{- fail (printf "%s: %dMi, less %dMi of companion.memory and at a memoryPercent of %v, leaves Potok under 64MiB; raise it" $field $limit $companion $values.memoryPercent) -}}
{{- end -}}
- name: POTOK_MEMORY
  value: {{ $budget }}MiB
{{- if $companion }}
{{- /* The rest is for classes, compiled code, threads and gRPC's buffers. */}}
{{- $heap := max (div (mul $companion 6) 10) (sub $companion 512) }}
- name: JAVA_TOOL_OPTIONS
  value: {{ printf "-Xmx%dm -XX:+ExitOnOutOfMemoryError %s" $heap $values.companion.javaOptions | trim | quote }}
{{- end }}
{{- end -}}
