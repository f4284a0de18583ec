# KEDA. Its objects show no progress signal, so this policy watches the Lease, start-up and write rates.
# It writes status.lastActiveTime on every poll and scales by it, so loops are only reported.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: keda
  namespace: keda
spec:
  target: { name: keda-operator }
  profile: keda
  mode: Observe
  kinds:
    - apiVersion: keda.sh/v1alpha1
      kind: ScaledObject
      churnBudget: { writes: 180, per: 1m, burst: 300, action: Report }
    - apiVersion: keda.sh/v1alpha1
      kind: ScaledJob
      churnBudget: { writes: 180, per: 1m, burst: 300, action: Report }
