{{/* The StatefulSet's name. Kubernetes puts it in a label, with 11 characters more. */}}
{{- define "potok.fullname" -}}
{{- $name := .Values.fullnameOverride | default .Release.Name -}}
{{- if not (regexMatch "^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$" $name) -}}
{{- fail (printf "the release's name %q cannot name a StatefulSet and a Service: set fullnameOverride to at most 52 lower-case letters, digits and `-`, beginning with a letter" $name) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{/* The pipeline's name in Kafka. No namespace or release has a `_`, so a-b and c cannot meet a and b-c. */}}
{{- define "potok.pipelineName" -}}
{{- $name := .Values.name | default (include "potok.chosenSpec" . | fromJson).name | default "" | toString -}}
{{- if not $name -}}
{{- $name = printf "%s_%s" .Release.Namespace .Release.Name -}}
{{- if or (gt (len $name) 63) (contains "." $name) -}}
{{- $name = printf "%s-%s" ($name | replace "." "-" | trunc 54) (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- else if not (regexMatch "^[0-9A-Za-z_-]{1,64}$" $name) -}}
{{- fail (printf "pipeline.name: %q is not 1 to 64 letters, digits, `_` and `-`; mend it, or set the chart's `name`" $name) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{/* What all pods of the release have. */}}
{{- define "potok.releaseLabels" -}}
app.kubernetes.io/name: potok
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* What only the StatefulSet's pods have. */}}
{{- define "potok.selector" -}}
{{ include "potok.releaseLabels" . }}
app.kubernetes.io/component: worker
{{- end -}}

{{/* An object's name, namespace and labels. Takes `root`, and optionally a `suffix` and more `labels`. */}}
{{- define "potok.metadata" -}}
{{- $labels := include "potok.releaseLabels" .root | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/managed-by" .root.Release.Service -}}
{{- $_ = set $labels "helm.sh/chart" (printf "%s-%s" .root.Chart.Name .root.Chart.Version | replace "+" "_") -}}
name: {{ list (include "potok.fullname" .root) .suffix | compact | join "-" | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels: {{- merge $labels (.labels | default dict) | toYaml | nindent 2 }}
{{- end -}}
