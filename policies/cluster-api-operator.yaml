# Cluster API Operator. From 0.19 to 0.26 a restart leaves providers at Ready=False for two resync periods,
# so this policy shortens the period, wakes such providers and never restarts.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: capi-operator
  namespace: capi-operator-system
spec:
  target: { name: capi-operator-cluster-api-operator, container: manager }
  profile: cluster-api-operator
  mode: Observe
  kinds:
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: CoreProvider
      resyncPeriod: 1m # becomes --sync-period=1m, for every kind
      timeouts: { reconcile: 10m } # one worker downloads and installs all providers in turn
      churnBudget: { writes: 60, per: 1m, burst: 120 }
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: BootstrapProvider
      timeouts: { reconcile: 10m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: ControlPlaneProvider
      timeouts: { reconcile: 10m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: InfrastructureProvider
      timeouts: { reconcile: 10m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
  restart: { maxRestarts: 0 }
