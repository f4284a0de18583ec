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
  pause:
    - annotation: autoscaling.keda.sh/paused
    - annotation: autoscaling.keda.sh/paused-replicas
kinds:
  - { apiVersion: keda.sh/v1alpha1, kind: ScaledObject, plural: scaledobjects }
  - { apiVersion: keda.sh/v1alpha1, kind: ScaledJob, plural: scaledjobs }
