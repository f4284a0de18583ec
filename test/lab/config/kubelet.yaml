apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
maxPods: 250
kubeAPIQPS: 500
kubeAPIBurst: 1000
authentication:
  anonymous: { enabled: true }
  webhook: { enabled: false }
authorization: { mode: AlwaysAllow }
makeIPTablesUtilChains: false
resolvConf: ""
volumePluginDir: "@LAB@/volume-plugins"
imageGCHighThresholdPercent: 100
evictionHard: { nodefs.available: "0%", imagefs.available: "0%" }
