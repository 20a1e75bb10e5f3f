{{- if .Values.networkPolicy.enabled }}
{{- $own := list (dict "podSelector" (dict "matchLabels" (include "potok.releaseLabels" . | fromYaml))) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "potok.metadata" (dict "root" .) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "potok.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{ port: 9464 }]
      from: {{- concat $own .Values.networkPolicy.from | toYaml | nindent 8 }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - ports: [{ port: 9464 }]
      to: {{- toYaml $own | nindent 8 }}
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
