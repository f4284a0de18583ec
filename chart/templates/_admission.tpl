{{/* The binding that turns one of our ValidatingAdmissionPolicies on. Takes (list $ SUFFIX). */}}
{{- define "watchpolicy.admissionBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "watchpolicy.globalMetadata" . | nindent 2 }}
spec:
  policyName: {{ include "watchpolicy.globalName" (first .) }}{{ last . }}
  validationActions: [Deny]
{{- end -}}

{{- define "watchpolicy.byTheOperator" -}}
- name: by-the-operator
  expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "watchpolicy.fullname" . }}'
{{- end -}}
