# A Go controller built on controller-runtime or kubebuilder. The scaffold has no flag for a timeout or period.
# Replace the names, the namespace and the kind with those of your operator.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: my-operator
  namespace: my-system
spec:
  target: { name: my-controller-manager, container: manager }
  profile: controller-runtime
  mode: Enforce
  kinds:
    - apiVersion: example.com/v1
      kind: Widget
      timeouts: { reconcile: 10m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
  # If the author added a flag, map it and give the kind a resyncPeriod:
  #   tuning: { knobs: { resyncPeriod: { flag: --sync-period } } }
  # To find a hung worker from the workqueue metrics, add to target:
  #   metrics: { port: 8080 }
