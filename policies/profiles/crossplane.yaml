name: crossplane
description: Crossplane core
verified: run
images: [crossplane/crossplane]
component: { without: [rbac] }
containers: [crossplane]
knobs:
  resyncPeriod: [{ flag: --sync-interval, versions: '>=1.6.0' }]
scope: { whenUnset: all }
lease: { name: crossplane-leader-election-core }
metrics: { port: 8080 }
# It logs a refusal only with --debug.
rights:
  - { group: apiextensions.k8s.io, resource: customresourcedefinitions, verbs: [get, list, watch, create, update] }
defaults:
  pause: [{ annotation: crossplane.io/paused, value: 'true' }]
kinds:
  - { apiVersion: pkg.crossplane.io/v1, kind: Provider, plural: providers, queues: [packages/provider.pkg.*] }
  - { apiVersion: pkg.crossplane.io/v1, kind: Configuration, plural: configurations, queues: [packages/configuration.pkg.*] }
  - { apiVersion: pkg.crossplane.io/v1, kind: Function, plural: functions, queues: [packages/function.pkg.*] }
  - apiVersion: apiextensions.crossplane.io/v1
    kind: CompositeResourceDefinition
    plural: compositeresourcedefinitions
    # `offered/` serves only those with claims.
    queues: [defined/compositeresourcedefinition.*]
    # Only these are probed. A package's reconcile can wait on its registry.
    nudge: { annotation: watchpolicy.dev/nudged-at }
    advice: { watch: 2m }
advice:
  list: 5m
  reconcile: 15m
  churnBudget: { writes: 120, per: 1m, burst: 300, action: Report }
