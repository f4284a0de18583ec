{{- if include "watchpolicy.webhook" . }}
apiVersion: v1
kind: Service
metadata:
  {{- include "watchpolicy.metadata" (list . "") | nindent 2 }}
spec:
  selector:
    {{- include "watchpolicy.selector" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: webhook}
---
# The operator fills in the next two. Helm owns them, so the operator needs no right to create either kind,
# and an uninstall removes them.
apiVersion: v1
kind: Secret
metadata:
  {{- include "watchpolicy.metadata" (list . "-tls") | nindent 2 }}
type: Opaque
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "watchpolicy.globalMetadata" (list . "") | nindent 2 }}
{{- end }}
