# External Secrets Operator 0.16 or later. Each refresh writes status, so a refreshInterval below 2s counts as a loop.
# Stores are probed. An ExternalSecret is never touched, since that would force a refresh.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: external-secrets
  namespace: external-secrets
spec:
  target: { name: external-secrets }
  profile: external-secrets
  mode: Enforce
