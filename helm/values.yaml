# README.md describes each value.

# The spec: a mapping, or a file's text from `--set-file pipeline=FILE`.
pipeline:
# The pipeline's name in Kafka. Default: the spec's, or else NAMESPACE_RELEASE.
name: ""
# One of the spec's `environments`.
environment: ""
# Files beside the spec, such as Avro schemas, by path.
files: {}
# Names of ConfigMaps with more of them.
filesFrom: []

# A value here is either plain or `{ secret: NAME, key: KEY }`.
kafka:
  bootstrap: ""
  properties: {}
# url, user, password, token, ca, certificate, private_key and register, in the same way.
registry: {}

image:
  repository: potok
  # Default: the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 1
# Whether each pod keeps the state of all tasks. Default: the spec's.
standby:

resources:
  requests:
    cpu: 500m
  limits:
    memory: 1Gi
# Potok's budget, as a share of what the companion leaves of the memory limit.
memoryPercent: 80

companion:
  # The JVM's part of the memory limit, such as 512Mi.
  memory: ""
  javaOptions: ""

persistence:
  enabled: true
  size: 10Gi
  storageClass: ""
  whenDeleted: Retain
  whenScaled: Retain

# The hook that runs `potok apply` before an install, an upgrade or a rollback.
apply:
  enabled: true
  sameKeys: false
  # Commands to run first, such as `state rename SPEC OLD NEW --yes`.
  before: []
  timeoutSeconds: 240
  # These two are also for the pods of `helm test`.
  podAnnotations: {}
  resources:
    requests:
      cpu: 100m
      memory: 256Mi
    limits:
      memory: 1Gi

api:
  # "::" in a cluster with IPv6.
  address: 0.0.0.0
  # `{ secret: NAME, key: KEY }`. Default: one that is made at the install.
  token:

log:
  level: ""
  format: text
otlp:
  endpoint: ""
  protocol: http/protobuf

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  without: []
  labels: {}
  ruleLabels: {}
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
networkPolicy:
  enabled: false
  from: []
  egress: []

disruptionBudget:
  enabled: true
  maxUnavailable: 1
terminationGracePeriodSeconds: 60
minReadySeconds: 10

# /healthz depends on neither Kafka nor a restore. Only a companion's start can delay it.
startupProbe:
  httpGet: { path: /healthz, port: http }
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 150
livenessProbe:
  httpGet: { path: /healthz, port: http }
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: { path: /readyz, port: http }
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 3

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# The name of the StatefulSet, and the start of the others'. Default: the release's.
fullnameOverride: ""
serviceAccountName: ""
priorityClassName: ""
podLabels: {}
podAnnotations: {}
env: []
envFrom: []
extraVolumes: []
extraVolumeMounts: []
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
