# Crossplane core. To cover your composite kinds, list all kinds, and grant them with `watchpolicy rbac`.
# Give each provider a policy of its own with maxRestarts: 0, since an interrupted create can leak a cloud resource.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: crossplane
  namespace: crossplane-system
spec:
  target: { name: crossplane }
  profile: crossplane
  mode: Enforce
  restart: { maxRestarts: 1, per: 6h, cooldown: 1h }
