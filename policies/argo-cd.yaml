# Argo CD. Applications have no observedGeneration, so progress is judged by status.reconciledAt.
# Keep maxAge well above timeout.reconciliation in argocd-cm, and remove the heartbeat if that is 0.
# A restart rebuilds the cache of every managed cluster, so the grace is long and restarts are rare.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: argocd
  namespace: argocd
spec:
  target: { kind: StatefulSet, name: argocd-application-controller }
  profile: argo-cd
  mode: Observe
  kinds:
    - apiVersion: argoproj.io/v1alpha1
      kind: Application
      timeouts: { list: 20m, reconcile: 30m }
      churnBudget: { writes: 120, per: 1m, burst: 300, action: Report }
      progress:
        signal: Heartbeat
        heartbeat: { path: status.reconciledAt, maxAge: 30m }
  restart: { maxRestarts: 1, per: 6h, cooldown: 1h }
