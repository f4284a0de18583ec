# Velero. A restart fails every running backup and restore, so this policy never restarts and sets nothing.
# Backups queue behind each other for hours and report progress every second, so they get no deadline.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: velero
  namespace: velero
spec:
  target: { name: velero }
  profile: velero
  mode: Observe
  kinds:
    - apiVersion: velero.io/v1
      kind: Backup
      churnBudget: { writes: 300, per: 1m, burst: 600, action: Report }
    - apiVersion: velero.io/v1
      kind: Schedule
      timeouts: { reconcile: 15m }
      churnBudget: { writes: 60, per: 1m, burst: 120, action: Report }
      progress: { signal: Expression, expression: has(object.status) && has(object.status.phase) }
  restart: { maxRestarts: 0 }
