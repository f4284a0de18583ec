apiVersion: v1
kind: Service
metadata:
  {{- include "watchpolicy.metadata" (list . "-metrics" (dict "app.kubernetes.io/component" "metrics")) | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "watchpolicy.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.httpPort }}, targetPort: http}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "watchpolicy.metadata" (list . "" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "watchpolicy.releaseLabels" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - {port: http, interval: {{ .Values.serviceMonitor.interval }}}
{{- end }}
