apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "potok.metadata" (dict "root" .) | nindent 2 }}
  annotations:
    potok/pipeline: {{ include "potok.pipelineName" . | quote }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ include "potok.fullname" . | quote }}
  {{- /* In order, an old pod that fails would hold up the upgrade that replaces it. */}}
  podManagementPolicy: Parallel
  minReadySeconds: {{ .Values.minReadySeconds }}
  selector:
    matchLabels: {{- include "potok.selector" . | nindent 6 }}
  template:
    metadata: {{- include "potok.podMetadata" (dict "root" . "component" "worker" "annotations" .Values.podAnnotations) | nindent 6 }}
    spec: {{- include "potok.pod" (dict "root" . "command" "run SPEC" "suffix" (include "potok.specSuffix" .)) | nindent 6 }}
  {{- if .Values.persistence.enabled }}
  persistentVolumeClaimRetentionPolicy: {{- pick .Values.persistence "whenDeleted" "whenScaled" | toYaml | nindent 4 }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.persistence.size }}
  {{- end }}
