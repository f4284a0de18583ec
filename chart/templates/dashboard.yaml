{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "watchpolicy.metadata" (list . "-dashboard" .Values.dashboard.labels) | nindent 2 }}
data:
  {{ include "watchpolicy.globalName" . }}.json: |
    {{- include "watchpolicy.dashboard" . | fromYaml | toPrettyJson | nindent 4 }}
{{- end }}

{{- define "watchpolicy.dashboard" -}}
uid: watchpolicy-{{ include "watchpolicy.globalName" . | sha256sum | trunc 12 }}
title: WatchPolicy ({{ .Release.Namespace }}/{{ .Release.Name }})
schemaVersion: 39
time: {from: now-6h, to: now}
refresh: 1m
templating:
  list:
    - {name: datasource, label: Data source, type: datasource, query: prometheus}
panels:
  {{- range $index, $panel := (.Files.Get "files/dashboard.yaml" | fromYaml).panels }}
  - id: {{ add1 $index }}
    type: timeseries
    title: {{ quote .title }}
    gridPos: {"w": 8, "h": 8, "x": {{ mod $index 3 | mul 8 }}, "y": {{ div $index 3 | mul 8 }}}
    datasource: {type: prometheus, uid: "${datasource}"}
    fieldConfig:
      defaults: {unit: {{ .unit | default "short" }}, min: 0}
    targets:
      - refId: A
        expr: {{ replace "RELEASE" (include "watchpolicy.series" $) .expr | quote }}
        legendFormat: {{ quote .legend }}
  {{- end }}
{{- end }}
