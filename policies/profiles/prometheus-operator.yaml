# Several flags divide objects among instances, so the scope is left unknown.
name: prometheus-operator
description: Prometheus Operator
verified: source
images: [prometheus-operator]
containers: [prometheus-operator, kube-prometheus-stack]
fieldManagers: [PrometheusOperator]
metrics: { port: 8080 }
defaults:
  pause: [{ field: spec.paused }]
kinds:
  - { apiVersion: monitoring.coreos.com/v1, kind: Prometheus, plural: prometheuses }
  - { apiVersion: monitoring.coreos.com/v1, kind: Alertmanager, plural: alertmanagers }
  - { apiVersion: monitoring.coreos.com/v1, kind: ThanosRuler, plural: thanosrulers }
advice: { reconcile: 15m }
