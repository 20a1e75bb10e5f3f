{{- /* Every task is held by a pod that answers and nothing is stuck; and Kafka and the registry are as the spec says. */}}
{{- range $suffix, $command := dict "status" "status SPEC --check --wait 2m" "plan" "plan SPEC" }}
{{- $annotations := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" "helm.sh/hook-output-log-policy" "hook-failed" }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "potok.fullname" $ }}-{{ $suffix }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- include "potok.podMetadata" (dict "root" $ "component" "test" "annotations" (merge $annotations $.Values.apply.podAnnotations)) | nindent 2 }}
spec: {{- include "potok.pod" (dict "root" $ "command" $command "suffix" (include "potok.specSuffix" $)) | nindent 2 }}
{{- end }}
