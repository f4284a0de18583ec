# Crossplane core. Add your composite kinds, and grant them with `watchpolicy rbac`.
# Give each provider a policy of its own with maxRestarts: 0, since an interrupted create can leak a cloud resource.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: crossplane
  namespace: crossplane-system
spec:
  target: { name: crossplane }
  profile: crossplane
  mode: Observe
  kinds:
    - apiVersion: pkg.crossplane.io/v1
      kind: Provider
      timeouts: { list: 5m, reconcile: 15m }
      churnBudget: { writes: 120, per: 1m, burst: 300, action: Report }
    - apiVersion: pkg.crossplane.io/v1
      kind: Configuration
      timeouts: { list: 5m, reconcile: 15m }
      churnBudget: { writes: 120, per: 1m, burst: 300, action: Report }
  restart: { maxRestarts: 1, per: 6h, cooldown: 1h }
