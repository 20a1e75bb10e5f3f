apiVersion: v1
kind: Service
metadata: {{- include "potok.metadata" (dict "root" .) | nindent 2 }}
spec:
  clusterIP: None
  {{- /* A pod that restores is not ready, and that is when its metrics matter. */}}
  publishNotReadyAddresses: true
  selector: {{- include "potok.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 9464, targetPort: http }
