apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: capi-operator
  namespace: capi-operator-system
spec:
  target:
    kind: Deployment
    name: capi-operator-cluster-api-operator
    container: manager
  profile: cluster-api-operator
  kinds:
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: CoreProvider
      resyncPeriod: 1m
