{{- if .Values.metricsTokenTargets }}
{{- if .Values.namespaceScoped }}
{{- fail "metricsTokenTargets: a token for /metrics needs a ClusterRole, which namespaceScoped rules out" }}
{{- end }}
# A target that is sent this account's token gains only the right to get /metrics.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "watchpolicy.metadata" (list . "-scraper") | nindent 2 }}
automountServiceAccountToken: false
{{- $account := printf "%s-scraper" (include "watchpolicy.fullname" .) }}
{{- $role := printf "%s.scraper" (include "watchpolicy.globalName" .) }}
{{- include "watchpolicy.boundRole" (dict "root" . "name" $role "account" $account "rules" "- {nonResourceURLs: [/metrics], verbs: [get]}") }}
{{- end }}
