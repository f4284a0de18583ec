# Written by `make generate`: edit its source, not this file.
builtInGroup: ^[^.]*$|\.k8s\.io$|\.openshift\.io$
readOnlyGroups:
  - admissionregistration.k8s.io
  - apiextensions.k8s.io
  - apiregistration.k8s.io
  - authorization.openshift.io
  - certificates.k8s.io
  - flowcontrol.apiserver.k8s.io
  - rbac.authorization.k8s.io
  - security.openshift.io
bundled:
  kinds:
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: CoreProvider
      plural: coreproviders
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: BootstrapProvider
      plural: bootstrapproviders
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: ControlPlaneProvider
      plural: controlplaneproviders
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: InfrastructureProvider
      plural: infrastructureproviders
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: AddonProvider
      plural: addonproviders
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: IPAMProvider
      plural: ipamproviders
    - apiVersion: operator.cluster.x-k8s.io/v1alpha2
      kind: RuntimeExtensionProvider
      plural: runtimeextensionproviders
    - apiVersion: apps/v1
      kind: Deployment
