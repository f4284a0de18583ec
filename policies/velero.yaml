# Velero. A restart fails every running backup and restore, so this policy never restarts and sets nothing.
# A dead watch shows only once a Schedule is created, and after an edit Responsive is Unknown until then.
# Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: velero
  namespace: velero
spec:
  target: { name: velero }
  profile: velero
  mode: Observe
  restart: { maxRestarts: 0 }
