{{- if .Values.prometheusRule.enabled }}
{{- $alerts := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- $docs := trimSuffix "/" .Values.prometheusRule.docsUrl }}
{{- $release := include "watchpolicy.series" . }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "watchpolicy.metadata" (list . "" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups:
    - name: watchpolicy-incidents
      rules:
        {{- range $alerts.incidents }}
        - alert: WatchPolicy{{ .class }}
          expr: max by (namespace, policy_namespace, policy) (watchpolicy_open_incidents{ {{- $release }}, class="{{ .class }}"}) > 0
          # What the operator cures within this time wakes nobody.
          for: 10m
          labels: {severity: {{ .severity }}}
          annotations:
            summary: The target of {{ `{{ $labels.policy_namespace }}/{{ $labels.policy }}` }} {{ .summary }}.
            runbook_url: {{ printf "%s/runbooks/%s.md" $docs .runbook | quote }}
        {{- end }}
    - name: watchpolicy-operator
      rules:
        {{- range $alerts.operator }}
        - alert: {{ .alert }}
          expr: {{ replace "RELEASE" $release .expr | quote }}
          for: {{ .for }}
          labels: {severity: {{ .severity }}}
          annotations:
            summary: {{ quote .summary }}
            runbook_url: {{ printf "%s/monitoring.md#%s" $docs (lower .alert) | quote }}
        {{- end }}
{{- end }}
