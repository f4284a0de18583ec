{{- if .Values.cleanup.enabled }}
{{- /* Before the delete, not after: Helm may wait for the policies in the values to go, which our finalizer would block. */}}
{{- $args := printf "- hook\n- uninstall\n%s" (include "watchpolicy.scopeArgs" .) }}
{{ include "watchpolicy.hookJob" (dict "root" . "suffix" "-cleanup" "hook" "pre-delete" "serviceAccount" (include "watchpolicy.fullname" .) "args" $args) }}
{{- end }}
