# An operator built on the Java Operator SDK. The SDK has no reconcile timeout, so one hung call blocks its object
# for good. From version 5 the author keeps status.observedGeneration; without it, set progress.expression.
# Replace the names, the namespace and the kind with those of your operator.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: my-operator
  namespace: my-system
spec:
  target: { name: my-operator }
  profile: java-operator-sdk
  mode: Enforce
  kinds:
    - apiVersion: example.com/v1
      kind: Widget
      timeouts: { reconcile: 15m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
  # The fabric8 client reads its limits from the environment, in milliseconds:
  #   tuning: { env: { KUBERNETES_REQUEST_TIMEOUT: '30000' } }
