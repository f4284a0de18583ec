# `watchpolicy render` tunes an unpatched chart from inside Helm.
load watchpolicy

setup() {
  root=$BATS_TEST_DIRNAME/../..
  chart=$root/test/fixtures/charts/widget-operator
  policy=$root/test/fixtures/charts/widget-package/policy.yaml
  export PATH=$root/dist:$PATH HELM_DATA_HOME=$BATS_TEST_TMPDIR/helm
}

assert_tuned() {
  assert_arg Deployment/widget-operator manager --sync-period=1m
  assert_arg Deployment/widget-operator manager --leader-elect
  assert_policy_met "$policy"
}

@test "Helm 3 runs it as a post-renderer" {
  HELM_BIN=helm3 render_chart widget-operator "$chart" --namespace widget-system \
    --post-renderer watchpolicy --post-renderer-args render --post-renderer-args "--policy=$policy"
  assert_tuned
}

@test "Helm 4 runs it as a plugin" {
  helm plugin install "$root/helm-plugin"
  render_chart widget-operator "$chart" --namespace widget-system \
    --post-renderer watchpolicy --post-renderer-args "--policy=$policy"
  assert_tuned
}

@test "Helm 4 stops, and the terminal shows why, when the policy matches no workload" {
  helm plugin install "$root/helm-plugin"
  # `script` provides the terminal that the plugin reports to.
  run script --quiet --return /dev/null --command \
    "helm template other '$chart' --post-renderer watchpolicy --post-renderer-args '--policy=$policy'"
  [[ $status == 1 && $output == *"expected Deployment/widget-operator, found Deployment/other"* ]]
}
