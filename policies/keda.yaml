# KEDA. This policy checks its Lease, its workers and that new objects get a status.
# It writes status.lastActiveTime on every poll and scales by it, so loops are only reported.
# Its status does not tell which change it answers, so an edit that its metrics do not count is only reported.
# Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: keda
  namespace: keda
spec:
  target: { name: keda-operator }
  profile: keda
  mode: Observe
