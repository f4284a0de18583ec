{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "watchpolicy.metadata" (list . "") | nindent 2 }}
spec:
  # The hooks' pods too: they need the same egress in a namespace that denies by default.
  podSelector:
    matchLabels:
      {{- include "watchpolicy.releaseLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ .Values.httpPort }}}]
      {{- with $policy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- if include "watchpolicy.webhook" . }}
    - ports: [{port: {{ .Values.webhook.port }}}]
      {{- with $policy.webhookFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
  egress: {{ $policy.egress | default (list dict) | toJson }}
{{- end }}
