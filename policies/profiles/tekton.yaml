name: tekton
description: Tekton Pipelines controller
verified: source
images:
  - tektoncd/pipeline/cmd/controller
  - tektoncd/pipeline/controller
  - controller-10a3e32792f33651396d02b6855a6e36
containers: [tekton-pipelines-controller]
knobs:
  resyncPeriod: [{ flag: -resync-period, versions: '>=0.61.0' }]
scope:
  namespaces: { flags: [-namespace] }
  whenUnset: all
metrics: { port: 9090 }
defaults:
  # A pending run waits for its author, and one with a foreign managedBy for another controller.
  ignoreWhen: >-
    (has(object.spec.status) && object.spec.status == 'PipelineRunPending') ||
    (has(object.spec.managedBy) && object.spec.managedBy != 'tekton.dev/pipeline')
kinds:
  - { apiVersion: tekton.dev/v1, kind: PipelineRun, plural: pipelineruns }
  - { apiVersion: tekton.dev/v1, kind: TaskRun, plural: taskruns }
advice: { reconcile: 15m }
