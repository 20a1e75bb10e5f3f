{{- /* Refusals that values.schema.json cannot express. This file makes no object. */ -}}
{{- $spec := include "potok.chosenSpec" . | fromJson -}}
{{- if not $spec.computations -}}
{{- fail "pipeline: it has no `computations`; write the spec under `pipeline`, or use --set-file pipeline=FILE" -}}
{{- end -}}

{{- $kafka := kindIs "map" $spec.kafka | ternary $spec.kafka dict -}}
{{- if not (or .Values.kafka.bootstrap $kafka.bootstrap) -}}
{{- fail "kafka.bootstrap: give the brokers, as HOST:PORT with commas between several" -}}
{{- end -}}

{{- if regexMatch "^[^/]*//[^/]*@" (toString .Values.registry.url) -}}
{{- fail "registry.url: it holds a password, which would be plain in every pod's spec; write { secret: NAME, key: KEY }" -}}
{{- end -}}

{{- if and (or .Values.companion.javaOptions $spec.companion) (not .Values.companion.memory) -}}
{{- fail "companion.memory: give the companion's part of resources.limits.memory, such as 512Mi" -}}
{{- end -}}

{{- /* Under a new name a pipeline has no state and no positions, and writes all of its output again. */ -}}
{{- $running := lookup "apps/v1" "StatefulSet" .Release.Namespace (include "potok.fullname" .) -}}
{{- $name := include "potok.pipelineName" . -}}
{{- $before := dig "metadata" "annotations" "potok/pipeline" $name $running -}}
{{- if ne $before $name -}}
{{- fail (printf "name: this release runs the pipeline %q, and as %q it would start from nothing; set name=%s, or uninstall first" $before $name $before) -}}
{{- end -}}
