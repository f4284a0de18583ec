# Cluster API 1.11 or later, as clusterctl installs it. For older releases, change v1beta2 to v1beta1.
# No resync period is set: the default of 10m is short already, and each resync calls every workload cluster.
# The facts come from its source. Set mode to Enforce once the verdicts look right on your cluster.
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: capi
  namespace: capi-system
spec:
  target: { name: capi-controller-manager, container: manager }
  profile: cluster-api
  mode: Observe
  kinds:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      timeouts: { list: 5m, reconcile: 10m }
      churnBudget: { writes: 120, per: 1m, burst: 300 }
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      timeouts: { list: 5m, reconcile: 10m }
      churnBudget: { writes: 120, per: 1m, burst: 300 }
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Machine
      timeouts: { list: 5m, reconcile: 10m }
      churnBudget: { writes: 120, per: 1m, burst: 300 }
---
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: capi-kubeadm-bootstrap
  namespace: capi-kubeadm-bootstrap-system
spec:
  target: { name: capi-kubeadm-bootstrap-controller-manager, container: manager }
  profile: cluster-api-kubeadm-bootstrap
  mode: Observe
  kinds:
    # A KubeadmConfig gets no answer until a Machine owns it.
    - apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
      kind: KubeadmConfig
      timeouts: { list: 5m, reconcile: 10m }
      churnBudget: { writes: 60, per: 1m, burst: 120 }
      ignoreWhen: '!has(object.metadata.ownerReferences)'
---
apiVersion: watchpolicy.dev/v1alpha1
kind: WatchPolicy
metadata:
  name: capi-kubeadm-control-plane
  namespace: capi-kubeadm-control-plane-system
spec:
  target: { name: capi-kubeadm-control-plane-controller-manager, container: manager }
  profile: cluster-api-kubeadm-control-plane
  mode: Observe
  kinds:
    # A KubeadmControlPlane gets no answer until a Cluster owns it.
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlane
      timeouts: { list: 5m, reconcile: 15m }
      churnBudget: { writes: 120, per: 1m, burst: 300 }
      ignoreWhen: '!has(object.metadata.ownerReferences)'
