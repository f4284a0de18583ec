# ExternalDNS with --source=crd. It answers once per --interval, so keep reconcile several times that.
# No resync period is set: a shorter interval spends your DNS provider's rate limit.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: external-dns
  namespace: external-dns
spec:
  target: { name: external-dns }
  profile: external-dns
  mode: Observe
  kinds:
    - apiVersion: externaldns.k8s.io/v1alpha1
      kind: DNSEndpoint
      timeouts: { reconcile: 30m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
