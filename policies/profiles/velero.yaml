name: velero
description: Velero server
verified: source
images: [velero/velero]
component: { without: [node-agent, restic] }
containers: [velero]
scope: { whenUnset: own }
# Port 8085 has its own series. The queues are on controller-runtime's default port.
metrics: { port: 8080 }
kinds:
  - { apiVersion: velero.io/v1, kind: Backup, plural: backups }
  - { apiVersion: velero.io/v1, kind: Restore, plural: restores }
  # Backups and restores queue behind each other for hours, so only this kind has a deadline.
  - apiVersion: velero.io/v1
    kind: Schedule
    plural: schedules
    progress:
      signal: Expression
      # It takes back skipImmediately. Other changes get no answer.
      expression: has(object.status) && has(object.status.phase) && !object.spec.?skipImmediately.orValue(false)
    # It never looks at a paused one, not even a new one.
    ignoreWhen: object.spec.?paused.orValue(false)
    advice: { reconcile: 15m }
workInFlight:
  - apiVersion: velero.io/v1
    kind: Backup
    when: has(object.status) && has(object.status.phase) && object.status.phase == 'InProgress'
    why: Velero marks every running backup as failed when it starts.
  - apiVersion: velero.io/v1
    kind: Restore
    when: has(object.status) && has(object.status.phase) && object.status.phase == 'InProgress'
    why: Velero marks every running restore as failed when it starts.
advice:
  churnBudget: { writes: 300, per: 1m, burst: 600, action: Report }
  neverRestart: A restart fails every running backup and restore.
