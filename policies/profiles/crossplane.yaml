name: crossplane
description: Crossplane core
verified: source
images: [crossplane/crossplane]
component: { without: [rbac] }
containers: [crossplane]
knobs:
  resyncPeriod: [{ flag: --sync-interval, versions: '>=1.6.0' }]
scope: { whenUnset: all }
lease: { name: crossplane-leader-election-core }
metrics: { port: 8080 }
defaults:
  pause: [{ annotation: crossplane.io/paused, value: 'true' }]
kinds:
  - { apiVersion: pkg.crossplane.io/v1, kind: Provider, plural: providers }
  - { apiVersion: pkg.crossplane.io/v1, kind: Configuration, plural: configurations }
  - { apiVersion: pkg.crossplane.io/v1, kind: Function, plural: functions }
  - { apiVersion: apiextensions.crossplane.io/v1, kind: CompositeResourceDefinition, plural: compositeresourcedefinitions }
advice: { reconcile: 15m }
