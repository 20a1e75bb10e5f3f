{{- $always := "pre-install,pre-upgrade,pre-rollback" }}
{{- $jobs := list }}
{{- range $index, $command := .Values.apply.before }}
{{- /* A rollback to this revision must not change the state again. */}}
{{- $jobs = append $jobs (dict "suffix" (print "before-" $index) "command" $command "events" "pre-install,pre-upgrade" "retries" 0) }}
{{- end }}
{{- if .Values.apply.enabled }}
{{- $command := .Values.apply.sameKeys | ternary "apply SPEC --same-keys" "apply SPEC" }}
{{- $jobs = append $jobs (dict "suffix" "apply" "command" $command "events" $always "retries" 2) }}
{{- end }}

{{- if $jobs }}
{{- /* The release's own ConfigMap is made only after the hooks have passed. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "potok.metadata" (dict "root" . "suffix" "apply") | nindent 2 }}
  annotations:
    helm.sh/hook: {{ $always }}
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
data: {{- include "potok.specData" . | nindent 2 }}
{{- end }}

{{- range $weight, $job := $jobs }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "potok.metadata" (dict "root" $ "suffix" .suffix) | nindent 2 }}
  annotations:
    helm.sh/hook: {{ .events }}
    helm.sh/hook-weight: {{ quote $weight }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-succeeded,hook-failed
spec:
  activeDeadlineSeconds: {{ $.Values.apply.timeoutSeconds }}
  ttlSecondsAfterFinished: 86400
  backoffLimit: {{ .retries }}
  podFailurePolicy:
    rules:
      {{- /* A wrong spec and a refusal would only come again. */}}
      - action: FailJob
        onExitCodes: { containerName: potok, operator: In, values: [2, 4] }
  template:
    metadata: {{- include "potok.podMetadata" (dict "root" $ "component" "apply" "annotations" $.Values.apply.podAnnotations) | nindent 6 }}
    spec: {{- include "potok.pod" (dict "root" $ "command" .command "suffix" "apply") | nindent 6 }}
{{- end }}
