{{- if not .Values.api.token }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace (include "potok.token" . | fromJson).secret }}
apiVersion: v1
kind: Secret
metadata: {{- include "potok.metadata" (dict "root" . "suffix" "api") | nindent 2 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 40 | b64enc) $stored | quote }}
{{- end }}
