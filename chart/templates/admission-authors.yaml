{{- if and .Values.admissionPolicies.enabled (not .Values.namespaceScoped) }}
# A policy gives its author no power that they lack.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "watchpolicy.globalMetadata" (list . ".authors") | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [watchpolicy.dev]
        apiVersions: ["*"]
        resources: [watchpolicies]
        operations: [CREATE, UPDATE]
    {{- with .Values.managedNamespaces }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
  matchConditions:
    # A label can hand a policy to another release. Finalizers and annotations ask for nothing.
    - name: asks-for-something
      expression: >-
        oldObject == null || object.spec != oldObject.spec ||
        object.metadata.?labels != oldObject.metadata.?labels
  variables:
    - name: workloads
      expression: object.spec.target.kind.lowerAscii() + 's'
  validations:
    - reason: Forbidden
      expression: >-
        authorizer.group('apps').resource(variables.workloads).namespace(request.namespace)
        .name(object.spec.target.name).check('patch').allowed()
      message: "spec.target: you may not patch this workload, so you may not set a policy on it"
    - reason: Forbidden
      expression: >-
        !object.spec.?evidence.?logs.orValue(false) ||
        authorizer.group('').resource('pods').subresource('log').namespace(request.namespace).check('get').allowed()
      message: "spec.evidence.logs: you may not get pods/log in this namespace, so you may not have logs stored"
---
{{ include "watchpolicy.admissionBinding" (list . ".authors") }}
{{- end }}
