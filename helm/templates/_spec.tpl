{{/* The user's spec, as JSON. */}}
{{- define "potok.givenSpec" -}}
{{- $spec := .Values.pipeline | default dict -}}
{{- if kindIs "string" $spec -}}
{{- $spec = include "potok.text" (dict "field" "pipeline" "text" $spec) | fromYaml -}}
{{- with $spec.Error -}}
{{- fail (printf "pipeline: the text is not a mapping in YAML; to give a file, use --set-file pipeline=FILE (%s)" .) -}}
{{- end -}}
{{- end -}}
{{- toJson $spec -}}
{{- end -}}

{{/* The same under the chosen environment, for looking things up. */}}
{{- define "potok.chosenSpec" -}}
{{- $spec := include "potok.givenSpec" . | fromJson -}}
{{- with .Values.environment -}}
{{- if not (and (kindIs "map" $spec.environments) (hasKey $spec.environments .)) -}}
{{- fail (printf "environment: the spec has no `environments.%s`" .) -}}
{{- end -}}
{{- include "potok.layOver" (list $spec (get $spec.environments . | default dict)) -}}
{{- end -}}
{{- toJson $spec -}}
{{- end -}}

{{/* A file's `text` without its BOM. Helm would replace bytes that are not UTF-8, and say nothing. */}}
{{- define "potok.text" -}}
{{- if toJson .text | replace "\\\\" "" | contains "\\ufffd" -}}
{{- fail (printf "%s: the text is not UTF-8; save the file as UTF-8" .field) -}}
{{- end -}}
{{- trimPrefix "\ufeff" .text -}}
{{- end -}}

{{/* The `sections` that the chart adds to the spec, and the Secrets' `sources` for the files that they name. */}}
{{- define "potok.connections" -}}
{{- $given := dict "kafka" .Values.kafka.properties "registry" (omit .Values.registry "url") -}}
{{- $sections := dict -}}
{{- $sources := list -}}
{{- range $section, $settings := $given -}}
{{- $settings = deepCopy $settings -}}
{{- range $name, $value := $settings -}}
{{- if kindIs "map" $value -}}
{{- $path := printf "%s/%s" $section $name -}}
{{- $_ := set $settings $name (dict "file" (print "/etc/potok-secrets/" $path)) -}}
{{- $sources = append $sources (dict "secret" (dict "name" $value.secret "items" (list (dict "key" $value.key "path" $path)))) -}}
{{- end -}}
{{- end -}}
{{- if $settings -}}
{{- $_ := set $sections $section (eq $section "kafka" | ternary (dict "properties" $settings) $settings) -}}
{{- end -}}
{{- end -}}
{{- dict "sections" $sections "sources" $sources | toJson -}}
{{- end -}}

{{/* The spec that pods read. A file stays as it was written if it can, so that errors name its lines. */}}
{{- define "potok.specText" -}}
{{- $given := include "potok.givenSpec" . | fromJson -}}
{{- $sections := (include "potok.connections" . | fromJson).sections -}}
{{- $merged := deepCopy $given -}}
{{- include "potok.layOver" (list $merged $sections) -}}
{{- $text := print (toYaml $merged) "\n" -}}
{{- if kindIs "string" .Values.pipeline -}}
{{- $kept := trimPrefix "\ufeff" .Values.pipeline -}}
{{- $clashes := false -}}
{{- range $section, $settings := $sections -}}
{{- $clashes = or $clashes (hasKey $given $section) -}}
{{- $kept = printf "%s\n%s\n" (trimSuffix "\n" $kept) (dict $section $settings | toYaml) -}}
{{- end -}}
{{- if and (not $clashes) (deepEqual (fromYaml $kept) $merged) -}}
{{- $text = $kept -}}
{{- end -}}
{{- end -}}
{{- $text -}}
{{- end -}}

{{/* Lays the second mapping over the first. Helm 3's mergeOverwrite would not put a Secret's file in the place of text. */}}
{{- define "potok.layOver" -}}
{{- $base := first . -}}
{{- range $key, $value := last . -}}
{{- if and (kindIs "map" $value) (kindIs "map" (get $base $key)) -}}
{{- include "potok.layOver" (list (get $base $key) $value) -}}
{{- else -}}
{{- $_ := set $base $key $value -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* A ConfigMap's key for the file at a path. */}}
{{- define "potok.fileKey" -}}
{{- contains "/" . | ternary (printf "%s.%s" (sha256sum . | trunc 8) (base .)) . -}}
{{- end -}}

{{/* The `data` of a ConfigMap with the spec and its files. */}}
{{- define "potok.specData" -}}
{{- $data := dict "pipeline.yaml" (include "potok.specText" .) -}}
{{- $size := len (get $data "pipeline.yaml") -}}
{{- range $path, $text := .Values.files -}}
{{- if not (kindIs "string" $text) -}}
{{- $text = toPrettyJson $text -}}
{{- end -}}
{{- $_ := set $data (include "potok.fileKey" $path) (include "potok.text" (dict "field" (print "files." $path) "text" $text)) -}}
{{- $size = add $size (len $text) -}}
{{- end -}}
{{- if gt (int $size) 1000000 -}}
{{- fail "pipeline and files: together they exceed the 1 MB that a ConfigMap holds; use filesFrom" -}}
{{- end -}}
{{- toYaml $data | required "pipeline or files: the text has a control character; remove it" -}}
{{- end -}}

{{/*
The end of the ConfigMap's name. A new name rolls the pods, and an old pod that restarts meanwhile still has the spec that
fits its image. What is dynamic is left out: the hook stores them, and running pods follow.
*/}}
{{- define "potok.specSuffix" -}}
{{- $spec := include "potok.specText" . | fromYaml -}}
{{- if .Values.apply.enabled -}}
{{- include "potok.dropDynamic" $spec -}}
{{- end -}}
spec-{{ list $spec .Values.files | toJson | sha256sum | trunc 10 }}
{{- end -}}

{{/* Takes a part of a spec, and changes it in place. */}}
{{- define "potok.dropDynamic" -}}
{{- if kindIs "map" . -}}
{{- range list "dynamic" "limits" "execution_pipelines" -}}
{{- $_ := unset $ . -}}
{{- end -}}
{{- range $parts := pick . "environments" "computations" "nodes" "steps" -}}
{{- if has (kindOf $parts) (list "map" "slice") -}}
{{- range $parts -}}
{{- include "potok.dropDynamic" . -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- end -}}
