# Prometheus Operator. It has no flag for a timeout or period, and reports progress in its conditions.
# With kube-prometheus-stack the Deployment is named after the release.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: prometheus-operator
  namespace: monitoring
spec:
  target: { name: prometheus-operator }
  profile: prometheus-operator
  mode: Observe
  kinds:
    - apiVersion: monitoring.coreos.com/v1
      kind: Prometheus
      timeouts: { list: 5m, reconcile: 15m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
    - apiVersion: monitoring.coreos.com/v1
      kind: Alertmanager
      timeouts: { list: 5m, reconcile: 15m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
