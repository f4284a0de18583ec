{{- with .Values.profiles }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "watchpolicy.metadata" (list $ "-profiles") | nindent 2 }}
data:
  {{- range $name, $profile := . }}
  {{ $name }}.yaml: {{ merge (dict "name" $name) $profile | toYaml | toJson }}
  {{- end }}
{{- end }}
