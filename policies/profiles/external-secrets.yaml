# --store-requeue-interval is no resync knob: it leaves ExternalSecrets alone.
name: external-secrets
description: External Secrets Operator
verified: run
images: [external-secrets/external-secrets]
component: { without: [webhook, certcontroller] }
containers: [external-secrets]
# Instances divide the stores by controller class, so without the flag the scope is unknown.
scope:
  namespaces: { flags: [--namespace] }
metrics: { port: 8080 }
rights:
  - { resource: secrets, verbs: [get, list, watch, create, update] }
kinds:
  - apiVersion: external-secrets.io/v1
    kind: ExternalSecret
    plural: externalsecrets
    # Any annotation forces a refresh, which gives a generated password a new value.
    nudge: never
    progress:
      signal: Expression
      # syncedResourceVersion is GENERATION-HASH and moves only on success. A reported failure is an answer too.
      expression: >-
        has(object.status) && (
        (has(object.status.syncedResourceVersion) &&
        object.status.syncedResourceVersion.startsWith(string(int(object.metadata.generation)) + '-')) ||
        (has(object.status.conditions) && object.status.conditions.exists(c, c.status == 'False')))
    # These are synced once, and a later change may get no answer.
    ignoreWhen: >-
      (has(object.spec.refreshPolicy) && object.spec.refreshPolicy == 'CreatedOnce') ||
      (has(object.spec.refreshInterval) && object.spec.refreshInterval in ['0', '0s', '0m', '0h'])
  # A store's status has no generation. A probe validates it once more, as happens every five minutes anyway.
  - apiVersion: external-secrets.io/v1
    kind: SecretStore
    plural: secretstores
    nudge: { annotation: watchpolicy.dev/nudged-at }
    advice: { watch: 2m }
  - apiVersion: external-secrets.io/v1
    kind: ClusterSecretStore
    plural: clustersecretstores
    nudge: { annotation: watchpolicy.dev/nudged-at }
    advice: { watch: 2m }
advice:
  list: 5m
  reconcile: 20m
  churnBudget: { writes: 60, per: 1m, burst: 120 }
