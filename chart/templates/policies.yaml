{{- $managed := include "watchpolicy.namespaces" . | fromJsonArray }}
{{- $seen := dict }}
{{- range $index, $policy := .Values.policies }}
{{- $namespace := .namespace | default $.Release.Namespace }}
{{- if and $managed (not (has $namespace $managed)) }}
{{- fail (printf "policies[%d].namespace: %s is not among managedNamespaces, so nothing would enforce it" $index $namespace) }}
{{- end }}
{{- $key := printf "%s/%s" $namespace .name }}
{{- if hasKey $seen $key }}
{{- fail (printf "policies[%d].name: %s is given twice" $index $key) }}
{{- end }}
{{- $_ := set $seen $key true }}
---
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: {{ .name | quote }}
  namespace: {{ $namespace | quote }}
  labels:
    {{- merge dict $.Values.policySelector (include "watchpolicy.labels" $ | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- toYaml .spec | nindent 2 }}
{{- end }}
