# Any controller that no other profile describes. It sets no flag unless the policy maps one.
name: generic
description: Any other controller
verified: run
containers: [manager, controller, operator]
sidecars:
  - kube-rbac-proxy
  - istio-proxy
  - linkerd-proxy
  - envoy
  - vault-agent
  - cloud-sql-proxy
  - config-reloader
  - otc-container
  - fluent-bit
# Every profile excuses objects that carry one of these.
commonPause:
  - field: spec.suspend
  - field: spec.paused
  - annotation: cluster.x-k8s.io/paused
  - annotation: crossplane.io/paused
  - annotation: strimzi.io/pause-reconciliation
  - annotation: argocd.argoproj.io/skip-reconcile
  - annotation: autoscaling.keda.sh/paused
