name: strimzi
description: Strimzi cluster operator
verified: source
images: [strimzi/operator]
component: { without: [topic_operator_run.sh, user_operator_run.sh, kafka_init_run.sh] }
containers: [strimzi-cluster-operator]
knobs:
  resyncPeriod: [{ env: STRIMZI_FULL_RECONCILIATION_INTERVAL_MS, format: milliseconds }]
scope:
  namespaces: { env: STRIMZI_NAMESPACE }
  selector: { env: STRIMZI_CUSTOM_RESOURCE_SELECTOR }
fieldManagers: [strimzi-cluster-operator, strimzi-kafka-operator]
lease: { name: strimzi-cluster-operator }
metrics: { port: 8080 }
defaults:
  pause: [{ annotation: strimzi.io/pause-reconciliation, value: 'true' }]
kinds:
  - { apiVersion: kafka.strimzi.io/v1beta2, kind: Kafka, plural: kafkas }
  - { apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaConnect, plural: kafkaconnects }
  - { apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaMirrorMaker2, plural: kafkamirrormaker2s }
  - { apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaBridge, plural: kafkabridges }
crdNeeds:
  - apiVersion: kafka.strimzi.io/v1beta2
    kind: Kafka
    versions: '>=0.43.0 <0.48.0'
    fields: [status.registeredNodeIds]
    apply: kubectl apply --server-side --force-conflicts -f strimzi-VERSION/install/cluster-operator/040-Crd-kafka.yaml
advice: { reconcile: 12h }
