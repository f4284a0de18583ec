{{/* A role and its binding. Takes a dict of root, name, rules (as YAML), and optionally namespace, account and hook. */}}
{{- define "watchpolicy.boundRole" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) -}}
{{- range list $kind (print $kind "Binding") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}
metadata:
  name: {{ $.name | quote }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "watchpolicy.labels" $.root | nindent 4 }}
  {{- with $.hook }}
  annotations:
    {{- include "watchpolicy.hook" . | nindent 4 }}
  {{- end }}
{{- if eq . $kind }}
rules:
  {{- $.rules | trim | nindent 2 }}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name | quote }}}
subjects:
  - kind: ServiceAccount
    name: {{ $.account | default (include "watchpolicy.fullname" $.root) | quote }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end -}}

{{/* In each managed namespace. */}}
{{- define "watchpolicy.managedRules" -}}
- apiGroups: [watchpolicy.dev]
  resources: [watchpolicies]
  verbs: [get, list, watch, patch]
- apiGroups: [watchpolicy.dev]
  resources: [watchpolicies/status, watchpolicies/finalizers]
  verbs: [get, update, patch]
- apiGroups: [watchpolicy.dev]
  resources: [watchincidents]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets]
  verbs: [get, list, watch, patch]
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, delete]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [authorization.k8s.io]
  resources: [localsubjectaccessreviews]
  verbs: [create]
{{- include "watchpolicy.grantRules" (list . (include "watchpolicy.grants" . | fromJsonArray)) }}
{{- end -}}

{{/* Cluster-wide, unless namespaceScoped. */}}
{{- define "watchpolicy.clusterRules" -}}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
{{- if include "watchpolicy.webhook" . }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [{{ include "watchpolicy.globalName" . }}]
  verbs: [get, list, watch, update, patch]
{{- end }}
{{- if .Values.managedNamespaces }}
# A namespace that is being deleted can lose our Role before its policies have lost our finalizer.
- apiGroups: [watchpolicy.dev]
  resources: [watchpolicies]
  verbs: [get, list, watch, patch]
{{- $wide := list }}
{{- range .Values.rbac.kinds }}{{ if .clusterWide }}{{ $wide = append $wide . }}{{ end }}{{ end }}
{{- include "watchpolicy.grantRules" (list . $wide) }}
{{- else }}
{{ include "watchpolicy.managedRules" . }}
{{- end }}
{{- end -}}

{{/* In our own namespace. */}}
{{- define "watchpolicy.ownRules" -}}
{{- $name := include "watchpolicy.fullname" . -}}
# RBAC cannot limit `create` to a name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ quote $name }}]
  verbs: [get, list, watch, update, patch]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, update, patch, delete]
{{- if include "watchpolicy.webhook" . }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ $name }}-tls]
  verbs: [get, list, watch, update, patch]
{{- end }}
{{- if .Values.metricsTokenTargets }}
- apiGroups: [""]
  resources: [serviceaccounts/token]
  resourceNames: [{{ $name }}-scraper]
  verbs: [create]
{{- end }}
{{- if .Values.cleanup.enabled }}
# The uninstall hook stops the operator and waits for its pods to go.
- apiGroups: [apps]
  resources: [deployments/scale]
  resourceNames: [{{ quote $name }}]
  verbs: [get, patch]
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
{{- end }}
{{- end -}}
