{{/*
A pod's labels and annotations. Takes `root`, the `component`, and `annotations`.
*/}}
{{- define "potok.podMetadata" -}}
labels:
  {{- $own := set (include "potok.releaseLabels" .root | fromYaml) "app.kubernetes.io/component" .component }}
  {{- merge $own .root.Values.podLabels | toYaml | nindent 2 }}
{{- with .annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/*
A pod's spec. Takes `root`, Potok's `command` with the word SPEC for the spec, and the `suffix` of the spec's ConfigMap.
*/}}
{{- define "potok.pod" -}}
{{- $values := .root.Values -}}
{{- $worker := eq .command "run SPEC" -}}
{{- $secrets := (include "potok.connections" .root | fromJson).sources -}}
{{- $image := $values.image -}}
restartPolicy: {{ $worker | ternary "Always" "Never" }}
automountServiceAccountToken: false
{{- /* A Service named potok-SOMETHING would otherwise add POTOK_* variables. */}}
enableServiceLinks: false
securityContext: {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- $placement := pick $values "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" }}
{{- $_ := set $placement "imagePullSecrets" $image.pullSecrets }}
{{- if $worker }}
{{- $placement = merge $placement (pick $values "affinity" "topologySpreadConstraints" "terminationGracePeriodSeconds") }}
{{- else }}
{{- /* A rule that keeps workers apart would leave a command no node. */}}
{{- $_ = set $placement "affinity" (pick $values.affinity "nodeAffinity") }}
{{- end }}
{{- range $key, $value := $placement }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
containers:
  - name: potok
    image: {{ printf "%s:%s%s" $image.repository ($image.tag | default .root.Chart.AppVersion) ($image.digest | empty | ternary "" (print "@" $image.digest)) | quote }}
    imagePullPolicy: {{ $image.pullPolicy }}
    args: {{ regexReplaceAll "(^| )SPEC( |$)" .command " /etc/potok/pipeline.yaml " | splitList " " | compact | toJson }}
    env: {{- include "potok.variables" (dict "root" .root "worker" $worker) | nindent 6 }}
    {{- with $values.envFrom }}
    envFrom: {{- toYaml . | nindent 6 }}
    {{- end }}
    resources: {{- $worker | ternary $values.resources $values.apply.resources | toYaml | nindent 6 }}
    securityContext: {{- toYaml $values.securityContext | nindent 6 }}
    terminationMessagePolicy: FallbackToLogsOnError
    {{- if $worker }}
    ports:
      - { name: http, containerPort: 9464 }
    {{- pick $values "startupProbe" "livenessProbe" "readinessProbe" | toYaml | nindent 4 }}
    {{- end }}
    volumeMounts:
      - { name: spec, mountPath: /etc/potok, readOnly: true }
      - { name: state, mountPath: /var/lib/potok }
      - { name: tmp, mountPath: /tmp }
      {{- if $secrets }}
      - { name: secrets, mountPath: /etc/potok-secrets, readOnly: true }
      {{- end }}
      {{- with $values.extraVolumeMounts }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
volumes:
  - name: spec
    projected:
      sources:
        - configMap:
            name: {{ include "potok.fullname" .root }}-{{ .suffix }}
            items:
              - { key: pipeline.yaml, path: pipeline.yaml }
              {{- range $path, $_ := $values.files }}
              - { key: {{ include "potok.fileKey" $path | quote }}, path: {{ quote $path }} }
              {{- end }}
        {{- range $values.filesFrom }}
        - configMap: { name: {{ quote . }} }
        {{- end }}
  - { name: tmp, emptyDir: {} }
  {{- if not (and $worker $values.persistence.enabled) }}
  - { name: state, emptyDir: {} }
  {{- end }}
  {{- with $secrets }}
  - name: secrets
    projected:
      defaultMode: 288 # 0440
      sources: {{- toYaml . | nindent 8 }}
  {{- end }}
  {{- with $values.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}
