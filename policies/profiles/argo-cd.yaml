name: argo-cd
description: Argo CD application controller
verified: source
images: [argoproj/argocd]
component: { with: [argocd-application-controller] }
containers: [argocd-application-controller, application-controller]
knobs:
  # ARGOCD_CLUSTER_CACHE_WATCH_RESYNC_DURATION is no watch timeout: it leaves the watch on Applications alone.
  resyncPeriod:
    - { flag: --app-resync, flagFormat: seconds, env: ARGOCD_RECONCILIATION_TIMEOUT, versions: '>=2.1.0' }
# Name the namespaces of --application-namespaces in the policy.
scope: { whenUnset: own }
fieldManagers: [argocd-application-controller, argocd-controller]
metrics: { port: 8082 }
defaults:
  pause: [{ annotation: argocd.argoproj.io/skip-reconcile }]
kinds:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    plural: applications
    queues: [app_reconciliation_queue]
    progress:
      # There is no observedGeneration. It removes a request to refresh, and names the sources that it last compared.
      # It leaves empty values out of those, so only their plain fields can be held against the spec.
      expression: >-
        has(object.status) && has(object.status.sync) && has(object.status.sync.comparedTo) &&
        !('argocd.argoproj.io/refresh' in object.metadata.?annotations.orValue({})) &&
        (has(object.spec.sourceHydrator) || (size(object.spec.?sources.orValue([])) > 0
        ? [0, 1, 2, 3].all(index, object.spec.sources[?index].?targetRevision.orValue('') ==
        object.status.sync.comparedTo.?sources[?index].?targetRevision.orValue(''))
        : ['repoURL', 'targetRevision', 'path', 'chart'].all(field, object.spec.?source[?field].orValue('') ==
        object.status.sync.comparedTo.?source[?field].orValue(''))))
      # This goes on while it is deaf. maxAge is well above the default timeout.reconciliation.
      heartbeat: { path: status.reconciledAt, maxAge: 30m }
    # It does not compare an Application with one of these errors, so reconciledAt stands still.
    ignoreWhen: >-
      has(object.status) && has(object.status.conditions) &&
      object.status.conditions.exists(c, c.type in ['InvalidSpecError', 'UnknownError'])
  # Projects are probed. The queue of Applications is too busy for that, and a paused cluster's never reach it.
  - apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    plural: appprojects
    queues: [project_reconciliation_queue]
    # It owes them no answer.
    progress: { expression: 'true' }
    nudge: { annotation: watchpolicy.dev/nudged-at }
    advice: { watch: 2m }
workInFlight:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    when: >-
      has(object.status) && has(object.status.operationState) &&
      object.status.operationState.phase in ['Running', 'Terminating']
    why: A restart interrupts the sync that is running.
advice:
  list: 20m
  reconcile: 30m
  churnBudget: { writes: 120, per: 1m, burst: 300, action: Report }
