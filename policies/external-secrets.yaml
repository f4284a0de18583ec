# External Secrets Operator 0.16 or later. One worker serves all objects by default, hence the long wait.
# Each refresh writes status, so raise the budget if a refreshInterval is below 2s.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: external-secrets
  namespace: external-secrets
spec:
  target: { name: external-secrets }
  profile: external-secrets
  mode: Observe
  kinds:
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      timeouts: { list: 5m, reconcile: 20m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
