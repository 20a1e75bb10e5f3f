apiVersion: v1
kind: ConfigMap
metadata: {{- include "potok.metadata" (dict "root" . "suffix" (include "potok.specSuffix" .)) | nindent 2 }}
data: {{- include "potok.specData" . | nindent 2 }}
