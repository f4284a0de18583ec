# Flux. Each object has its own interval, so there is no resync period to set. Suspended objects, other shards
# and OCI HelmRepositories are left out by the profiles. A few workers serve all objects, hence the long waits.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: kustomize-controller
  namespace: flux-system
spec:
  target: { name: kustomize-controller }
  profile: flux-kustomize
  mode: Observe
  kinds:
    - apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      timeouts: { reconcile: 30m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
---
# A change waits for the upgrade before it. Keep reconcile above your longest spec.timeout.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: helm-controller
  namespace: flux-system
spec:
  target: { name: helm-controller }
  profile: flux-helm
  mode: Observe
  kinds:
    - apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      timeouts: { reconcile: 2h }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
---
# A restart empties the artifact store, and every source is fetched again.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: source-controller
  namespace: flux-system
spec:
  target: { name: source-controller }
  profile: flux-source
  mode: Observe
  kinds:
    - apiVersion: source.toolkit.fluxcd.io/v1
      kind: GitRepository
      timeouts: { reconcile: 15m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
    - apiVersion: source.toolkit.fluxcd.io/v1
      kind: HelmRepository
      timeouts: { reconcile: 15m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
    - apiVersion: source.toolkit.fluxcd.io/v1
      kind: HelmChart
      timeouts: { reconcile: 15m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
  restart: { maxRestarts: 2, per: 6h, cooldown: 30m }
