# Argo CD. Progress is judged by status.reconciledAt, so do not use this if timeout.reconciliation is 0 or near 30m.
# A restart rebuilds the cache of every managed cluster, so restarts are rare.
# A cluster that is paused with skip-reconcile is reported as Unanswered. A frozen process may only be reported too.
# Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: argocd
  namespace: argocd
spec:
  target: { kind: StatefulSet, name: argocd-application-controller }
  profile: argo-cd
  mode: Observe
  restart: { maxRestarts: 1, per: 6h, cooldown: 1h }
