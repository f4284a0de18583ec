{{- if and .Values.admissionPolicies.enabled (include "watchpolicy.webhook" .) }}
{{- $name := include "watchpolicy.fullname" . }}
# RBAC limits the operator to one webhook configuration. This limits what it may write there.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "watchpolicy.globalMetadata" (list . ".webhook") | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        resources: [mutatingwebhookconfigurations]
        operations: [CREATE, UPDATE]
  matchConditions:
    {{- include "watchpolicy.byTheOperator" . | nindent 4 }}
  variables:
    - name: webhooks
      expression: object.?webhooks.orValue([])
    # All but the operator's test of reachability, which is a dry run of a ConfigMap in its own namespace.
    - name: work
      expression: >-
        variables.webhooks.filter(hook, !(
        hook.?rules.orValue([]).all(rule, rule.apiGroups == [''] && rule.resources == ['configmaps']) &&
        hook.?namespaceSelector.?matchExpressions.orValue([]).exists(term,
        term.key == 'kubernetes.io/metadata.name' && term.operator == 'In' &&
        term.values == ['{{ .Release.Namespace }}'])))
  validations:
    - expression: object.metadata.name == '{{ include "watchpolicy.globalName" . }}'
      message: "metadata.name: the operator may write only its own webhook configuration"
    - expression: >-
        variables.webhooks.all(hook, has(hook.clientConfig.service) &&
        hook.clientConfig.service.namespace == '{{ .Release.Namespace }}' &&
        hook.clientConfig.service.name == '{{ $name }}')
      message: "webhooks[].clientConfig: must be the operator's own Service"
    - expression: variables.webhooks.all(hook, hook.failurePolicy == 'Ignore')
      message: "webhooks[].failurePolicy: must be Ignore"
    - expression: >-
        variables.work.all(hook, hook.?rules.orValue([]).all(rule,
        (rule.operations == ['CREATE'] && rule.apiGroups == [''] && rule.resources == ['pods']) ||
        (rule.operations == ['UPDATE'] && !('*' in rule.apiGroups) &&
        rule.resources.all(resource, resource.matches('^[a-z0-9-]+/status$')))))
      message: "webhooks[].rules: may match only new pods and status updates of named resources"
    {{- with .Values.managedNamespaces }}
    - expression: >-
        variables.work.all(hook, hook.?namespaceSelector.?matchExpressions.orValue([]).exists(term,
        term.key == 'kubernetes.io/metadata.name' && term.operator == 'In' &&
        term.values.all(name, name in {{ toJson . }})))
      message: "webhooks[].namespaceSelector: must name only managedNamespaces"
    {{- end }}
---
{{ include "watchpolicy.admissionBinding" (list . ".webhook") }}
{{- end }}
