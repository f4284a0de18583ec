# Written by `make generate`: edit its source, not this file.

# Confines the operator's rights, watches and pod admission to these namespaces, which must exist. Empty: all.
managedNamespaces: []

# Beyond managedNamespaces, where the operator may read the granted kinds and Leases. ["*"] is everywhere.
readNamespaces: []

# Beyond managedNamespaces, where it may read them and change their annotations. ["*"] is everywhere.
nudgeNamespaces: []

# Install with Roles alone, for managedNamespaces or else the release's namespace. Some features are lost.
namespaceScoped: false

# Take only policies with these labels, so that releases can share namespaces.
policySelector: {}

# A ClusterWatchPolicy, which keeps a policy for every controller.
clusterPolicy:
  # Create it, and let the operator grant itself the custom kinds of the controllers that it finds.
  enabled: false
  # Its spec, as in the API reference. Empty: observe every controller.
  spec: {}

# WatchPolicies to install with the release. The operator is granted their kinds.
policies: []

# Your own profiles, by name. The operator is granted their kinds.
profiles: {}

# What the operator and users may do.
rbac:
  # More kinds that the operator may get, list, watch and patch.
  kinds: []
  # Grant the API groups of the bundled profiles.
  bundledProfiles: true
  # Add policies to the view, edit and admin roles, and incidents to edit and admin.
  aggregate: true

# Stop every action. Verdicts and incidents go on.
paused: false

# The cap on disruption, over all targets.
restartCap:
  # Namespaces in which restarts and tuning may replace pods in each period.
  restarts: 10
  # The period.
  per: 10m

# Hold restarts while at least this many namespaces, and most of all, stall at once.
massStallMinimum: 3

# Targets, as namespace/name, whose https metrics endpoint may be sent a token that can only get /metrics.
metricsTokenTargets: []

# The admission webhook, which damps hot loops and tunes pods. It fails open.
webhook:
  # Serve it.
  enabled: true
  # Its port on the pod. The API server must be able to reach it.
  port: 9443

# ValidatingAdmissionPolicies.
admissionPolicies:
  # Check each policy's author, and fence the operator's rights to policies and to its webhook.
  enabled: true

# The CRDs.
crds:
  # Update them in a Job before each upgrade.
  upgrade: true

# Uninstalling.
cleanup:
  # First stop the operator, lift its pauses and remove its finalizers, in a Job.
  enabled: true

# The least severe level to log.
logLevel: info

# The port of /healthz, /readyz and /metrics.
httpPort: 8080

# A ServiceMonitor for the Prometheus Operator.
serviceMonitor:
  # Create it.
  enabled: false
  # Time between two scrapes.
  interval: 30s
  # The labels by which your Prometheus selects it.
  labels: {}

# Alerts for the Prometheus Operator.
prometheusRule:
  # Create them.
  enabled: false
  # The labels by which your Prometheus selects them.
  labels: {}
  # Where you serve the project's docs folder. Runbook links start with it.
  docsUrl: docs

# A Grafana dashboard in a ConfigMap.
dashboard:
  # Create it.
  enabled: false
  # The labels by which Grafana's sidecar finds it.
  labels:
    grafana_dashboard: '1'

# A NetworkPolicy for the operator's pods.
networkPolicy:
  # Create it. It admits only the webhook and metrics ports.
  enabled: false
  # Peers that may read metrics. Empty: any.
  metricsFrom: []
  # Peers that may call the webhook: the API server's addresses. Empty: any.
  webhookFrom: []
  # Egress rules, which must allow the API server and the targets' metrics. Empty: no limit.
  egress: []

# The image that `make image` builds.
image:
  # Where you pushed it.
  repository: localhost/watchpolicy
  # Its tag, with any @sha256 digest. Empty: the chart's appVersion.
  tag: ''
  # When to pull it.
  pullPolicy: IfNotPresent

# Secrets for the registry.
imagePullSecrets: []

# The name of the release's objects. Empty: from the release's name.
fullnameOverride: ''

# One leads; all serve the webhook. From 2 up they get a PodDisruptionBudget.
replicas: 2

# Requests and limits. Keep the memory limit well above heap.oldSpaceMiB.
resources:
  requests:
    cpu: 20m
    memory: 128Mi
  limits:
    memory: 512Mi

# Node's heap.
heap:
  # --max-old-space-size.
  oldSpaceMiB: 320
  # --max-semi-space-size. More trades memory for CPU.
  semiSpaceMiB: 1

# For a control plane that cannot reach pod addresses. Breaks restricted Pod Security.
hostNetwork: false

# The pods' security context. On OpenShift, set both ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

# The pods' priority class.
priorityClassName: ''

# More labels for the pods.
podLabels: {}

# More annotations for the operator's pods.
podAnnotations: {}

# The pods of the chart's Jobs, which opt out of the common sidecar injectors.
hooks:
  # More labels, such as the opt-out of another injector.
  podLabels: {}
  # More annotations.
  podAnnotations: {}

# Labels that the nodes must have.
nodeSelector: {}

# The pods' tolerations.
tolerations: []

# The operator's affinity. Its replicas prefer different nodes in any case.
affinity: {}

# More environment variables for the operator.
env: []

# More volumes for the operator.
volumes: []

# Where to mount them.
volumeMounts: []
