repository: https://kubernetes-sigs.github.io/cluster-api-operator
chart: cluster-api-operator
version: 0.19.0
# With this release name the chart calls its Deployment capi-operator-cluster-api-operator.
release: capi-operator
namespace: capi-operator-system
