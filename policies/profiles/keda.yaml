name: keda
description: KEDA operator
verified: source
images: [kedacore/keda]
containers: [keda-operator]
scope:
  namespaces: { env: WATCH_NAMESPACE }
  whenUnset: all
lease: { name: operator.keda.sh }
metrics: { port: 8080 }
# KEDA scales by status.lastActiveTime, so that path must never be damped.
defaults:
  # There is no observedGeneration, so only new objects show an answer. It ignores other annotations, so there are no probes.
  progress: { signal: Expression, expression: has(object.status) && has(object.status.conditions) }
  pause:
    - annotation: autoscaling.keda.sh/paused
    - annotation: autoscaling.keda.sh/paused-replicas
kinds:
  - { apiVersion: keda.sh/v1alpha1, kind: ScaledObject, plural: scaledobjects }
  - { apiVersion: keda.sh/v1alpha1, kind: ScaledJob, plural: scaledjobs }
advice:
  reconcile: 10m
  churnBudget: { writes: 180, per: 1m, burst: 300, action: Report }
