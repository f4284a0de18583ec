# Strimzi 0.x. From 1.0 on, change v1beta2 to v1.
# A rolling update can take hours and status is written only at its end, so a change may wait for 12 hours.
# A healthy Kafka's status is written about once in two minutes; the loop over a stale CRD writes once a second.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: strimzi
  namespace: kafka
spec:
  target: { name: strimzi-cluster-operator }
  profile: strimzi
  mode: Observe
  kinds:
    - apiVersion: kafka.strimzi.io/v1beta2
      kind: Kafka
      timeouts: { reconcile: 12h }
      churnBudget: { writes: 20, per: 1m, burst: 40, action: Damp }
    - apiVersion: kafka.strimzi.io/v1beta2
      kind: KafkaConnect
      timeouts: { reconcile: 4h }
      churnBudget: { writes: 20, per: 1m, burst: 40, action: Damp }
  restart: { maxRestarts: 1, per: 24h, cooldown: 12h }
