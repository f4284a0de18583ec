# cert-manager. It has no flag for a timeout or period. A failed issuance is an answer, so its back-off of hours
# raises no alarm. It lists every Secret when it starts, hence the long grace.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: cert-manager
  namespace: cert-manager
spec:
  target: { name: cert-manager }
  profile: cert-manager
  mode: Observe
  kinds:
    - apiVersion: cert-manager.io/v1
      kind: Certificate
      timeouts: { list: 10m, reconcile: 15m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
  restart: { maxRestarts: 2, per: 6h, cooldown: 30m }
