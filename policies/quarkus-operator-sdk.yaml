# An operator built on the Quarkus Operator SDK. Its health check does not notice a hung reconcile.
# Replace the names, the namespace and the kind with those of your operator.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: my-operator
  namespace: my-system
spec:
  target: { name: my-operator }
  profile: quarkus-operator-sdk
  mode: Observe
  kinds:
    - apiVersion: example.com/v1
      kind: Widget
      timeouts: { list: 5m, reconcile: 15m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
  tuning:
    knobs:
      # Needs SDK 5.0 or later, which the image does not show. Remove it for an older one.
      listTimeout: { env: QUARKUS_OPERATOR_SDK_CACHE_SYNC_TIMEOUT, format: seconds }
