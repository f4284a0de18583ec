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
  argo-cd:
    kinds:
      - apiVersion: argoproj.io/v1alpha1
        kind: Application
        plural: applications
      - apiVersion: argoproj.io/v1alpha1
        kind: AppProject
        plural: appprojects
  aws-load-balancer-controller:
    kinds:
      - apiVersion: elbv2.k8s.aws/v1beta1
        kind: TargetGroupBinding
        plural: targetgroupbindings
  cert-manager:
    kinds:
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        plural: certificates
      - apiVersion: cert-manager.io/v1
        kind: Issuer
        plural: issuers
      - apiVersion: cert-manager.io/v1
        kind: ClusterIssuer
        plural: clusterissuers
  cluster-api-kubeadm-bootstrap:
    kinds:
      - apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfig
        plural: kubeadmconfigs
  cluster-api-kubeadm-control-plane:
    kinds:
      - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
        kind: KubeadmControlPlane
        plural: kubeadmcontrolplanes
  cluster-api-operator:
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
  cluster-api:
    kinds:
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: Cluster
        plural: clusters
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: ClusterClass
        plural: clusterclasses
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        plural: machines
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineSet
        plural: machinesets
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineDeployment
        plural: machinedeployments
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachinePool
        plural: machinepools
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineHealthCheck
        plural: machinehealthchecks
  crossplane:
    kinds:
      - apiVersion: pkg.crossplane.io/v1
        kind: Provider
        plural: providers
      - apiVersion: pkg.crossplane.io/v1
        kind: Configuration
        plural: configurations
      - apiVersion: pkg.crossplane.io/v1
        kind: Function
        plural: functions
      - apiVersion: apiextensions.crossplane.io/v1
        kind: CompositeResourceDefinition
        plural: compositeresourcedefinitions
  external-dns:
    kinds:
      - apiVersion: externaldns.k8s.io/v1alpha1
        kind: DNSEndpoint
        plural: dnsendpoints
  external-secrets:
    kinds:
      - apiVersion: external-secrets.io/v1
        kind: ExternalSecret
        plural: externalsecrets
      - apiVersion: external-secrets.io/v1
        kind: SecretStore
        plural: secretstores
      - apiVersion: external-secrets.io/v1
        kind: ClusterSecretStore
        plural: clustersecretstores
  flux-helm:
    kinds:
      - apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        plural: helmreleases
  flux-kustomize:
    kinds:
      - apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        plural: kustomizations
  flux-source:
    kinds:
      - apiVersion: source.toolkit.fluxcd.io/v1
        kind: GitRepository
        plural: gitrepositories
      - apiVersion: source.toolkit.fluxcd.io/v1
        kind: OCIRepository
        plural: ocirepositories
      - apiVersion: source.toolkit.fluxcd.io/v1
        kind: Bucket
        plural: buckets
      - apiVersion: source.toolkit.fluxcd.io/v1
        kind: HelmChart
        plural: helmcharts
      - apiVersion: source.toolkit.fluxcd.io/v1
        kind: HelmRepository
        plural: helmrepositories
  keda:
    kinds:
      - apiVersion: keda.sh/v1alpha1
        kind: ScaledObject
        plural: scaledobjects
      - apiVersion: keda.sh/v1alpha1
        kind: ScaledJob
        plural: scaledjobs
  prometheus-operator:
    kinds:
      - apiVersion: monitoring.coreos.com/v1
        kind: Prometheus
        plural: prometheuses
      - apiVersion: monitoring.coreos.com/v1
        kind: Alertmanager
        plural: alertmanagers
      - apiVersion: monitoring.coreos.com/v1
        kind: ThanosRuler
        plural: thanosrulers
  rabbitmq:
    kinds:
      - apiVersion: rabbitmq.com/v1beta1
        kind: RabbitmqCluster
        plural: rabbitmqclusters
  strimzi:
    kinds:
      - apiVersion: kafka.strimzi.io/v1
        kind: Kafka
        plural: kafkas
      - apiVersion: kafka.strimzi.io/v1
        kind: KafkaConnect
        plural: kafkaconnects
      - apiVersion: kafka.strimzi.io/v1
        kind: KafkaMirrorMaker2
        plural: kafkamirrormaker2s
      - apiVersion: kafka.strimzi.io/v1
        kind: KafkaBridge
        plural: kafkabridges
  tekton:
    kinds:
      - apiVersion: tekton.dev/v1
        kind: PipelineRun
        plural: pipelineruns
      - apiVersion: tekton.dev/v1
        kind: TaskRun
        plural: taskruns
  velero:
    kinds:
      - apiVersion: velero.io/v1
        kind: Backup
        plural: backups
      - apiVersion: velero.io/v1
        kind: Restore
        plural: restores
      - apiVersion: velero.io/v1
        kind: Schedule
        plural: schedules
