# Tekton Pipelines. A run is answered once it has a status. Runs write often while they work, so the budget is wide.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: tekton-pipelines
  namespace: tekton-pipelines
spec:
  target: { name: tekton-pipelines-controller }
  profile: tekton
  mode: Observe
  kinds:
    - apiVersion: tekton.dev/v1
      kind: PipelineRun
      timeouts: { list: 10m, reconcile: 15m }
      churnBudget: { writes: 300, per: 1m, burst: 600, action: Report }
      progress: { signal: Expression, expression: has(object.status) && has(object.status.conditions) }
    - apiVersion: tekton.dev/v1
      kind: TaskRun
      timeouts: { list: 10m, reconcile: 15m }
      churnBudget: { writes: 300, per: 1m, burst: 600, action: Report }
      progress: { signal: Expression, expression: has(object.status) && has(object.status.conditions) }
