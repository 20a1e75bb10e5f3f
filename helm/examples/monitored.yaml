# For a cluster with the Prometheus operator and Grafana in the namespace `monitoring`. Add it to a pipeline's values.
serviceMonitor:
  enabled: true
  labels: { release: prometheus } # What your Prometheus selects.
alerts:
  enabled: true
  labels: { release: prometheus }
  ruleLabels: { team: payments }
dashboard:
  enabled: true
log:
  format: json
otlp:
  endpoint: http://collector.monitoring:4318

networkPolicy:
  enabled: true
  from:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
  egress:
    - to:
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: kafka } }
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
