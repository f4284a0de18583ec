load chart

operator_args() {
  container_args Deployment/watchpolicy operator | paste -sd ' '
}

@test "the default arguments are exactly these" {
  render
  [[ $(operator_args) == "run --namespace=ops --name=watchpolicy --cleanup --webhook-port=9443 --http-port=8080 --restart-cap=10 --restart-cap-per=10m --mass-stall-minimum=3 --log-level=info" ]]
}

@test "each value reaches its argument exactly once" {
  render_values <<'YAML'
managedNamespaces: [a, b]
policySelector: {team: x, example.com/shard: "2"}
profiles: {mine: {description: Mine}}
paused: true
restartCap: {restarts: 0, per: 1h30m}
massStallMinimum: 5
metricsTokenTargets: [a/one, b/two]
webhook: {port: 10250}
httpPort: 9090
logLevel: debug
YAML
  for arg in --namespace=ops --name=watchpolicy --managed-namespaces=a,b \
    --policy-selector=example.com/shard=2,team=x --profiles-dir=/etc/watchpolicy/profiles --paused \
    --restart-cap=0 --restart-cap-per=1h30m --mass-stall-minimum=5 --metrics-token-targets=a/one,b/two \
    --metrics-service-account=watchpolicy-scraper --webhook-port=10250 --http-port=9090 --log-level=debug; do
    assert_arg Deployment/watchpolicy operator "$arg"
  done
  refute_arg Deployment/watchpolicy operator --namespace-scoped
}

@test "a namespace-scoped release manages its own namespace and serves no webhook" {
  render --set namespaceScoped=true
  for arg in --namespace-scoped --managed-namespaces=ops --webhook-port=0; do
    assert_arg Deployment/watchpolicy operator "$arg"
  done
}

@test "the uninstall hook gets the operator's scope" {
  render --set 'managedNamespaces={a}' --set policySelector.team=x
  [[ $(container_args Job/watchpolicy-cleanup hook | paste -sd ' ') == "hook uninstall --namespace=ops --name=watchpolicy --managed-namespaces=a --policy-selector=team=x" ]]
}

@test "the heap flags follow the values" {
  render --set heap.oldSpaceMiB=1000
  expect 'map(select(.kind == "Deployment"))[0].spec.template.spec.containers[0].env[1].value' \
    '"--max-old-space-size=1000 --max-semi-space-size=1"'
}

@test "only several replicas get a disruption budget" {
  render
  expect 'map(select(.kind == "PodDisruptionBudget") | .spec.maxUnavailable)' '[1]'
  render --set replicas=1
  expect 'map(select(.kind == "PodDisruptionBudget"))' '[]'
}

@test "a changed profile replaces the operator's pods, and a changed policy does not" {
  template() { yq 'select(.kind == "Deployment") | .spec.template' "$MANIFESTS"; }
  render --set profiles.mine.description=one
  before=$(template)
  render --set profiles.mine.description=one \
    --set-json 'policies=[{"name":"p","spec":{"target":{"name":"t"},"kinds":[{"apiVersion":"a.io/v1","kind":"A"}]}}]'
  [[ $(template) == "$before" ]]
  render --set profiles.mine.description=two
  [[ $(template) != "$before" ]]
}

@test "users' text stays text, and a policy gets the labels that its release selects" {
  render_values <<'YAML'
policySelector: {team: x}
profiles: {mine: {description: "a\n---\nkind: Secret\n{{ fail 1 }}"}}
policies:
  - name: "123"
    spec: {target: {name: t}, kinds: [{apiVersion: a.io/v1, kind: A, churnBudget: {writes: 1000000, per: 1m}}]}
YAML
  expect 'map(select(.kind == "ConfigMap"))[0].data["mine.yaml"] | from_yaml | [.name, .description]' \
    '["mine","a\n---\nkind: Secret\n{{ fail 1 }}"]'
  expect 'map(select(.kind == "WatchPolicy"))[0] | [.metadata.name, .metadata.labels.team, .spec.kinds[0].churnBudget.writes]' \
    '["123","x",1000000]'
}

@test "two releases of one name in different namespaces share no object" {
  names() { yq --no-doc 'select(.kind) | .kind + "/" + (.metadata.namespace // "") + "/" + .metadata.name' "$MANIFESTS"; }
  render --set 'managedNamespaces={a}' --set 'metricsTokenTargets={a/b}'
  first=$(names)
  render --set 'managedNamespaces={a}' --set 'metricsTokenTargets={a/b}' --namespace other
  [[ -z $(printf '%s\n' "$first" "$(names)" | sort | uniq -d) ]]
}

@test "the longest release name still gives legal names" {
  render_chart "$(printf 'a%.0s' {1..53})" "$CHART" --kube-version 1.30.0
  expect 'map(select(.metadata.namespace) | .metadata.name | select(length > 63))' '[]'
}

@test "a bad value is refused by name" {
  refuses replicaCount --set replicaCount=1
  refuses restarts --set restartCap.restarts=many
  refuses per --set restartCap.per=10
  refuses managedNamespaces --set managedNamespaces=a
  refuses webhook.port --set webhook.port=8080
  refuses metricsTokenTargets --set namespaceScoped=true --set 'metricsTokenTargets={a/b}'
  spec='{"target":{"name":"t"},"kinds":[{"apiVersion":"a.io/v1","kind":"A"}]}'
  refuses timeout --set-json "policies=[{\"name\":\"p\",\"spec\":$spec}]" --set 'policies[0].spec.kinds[0].timeout=1m'
  refuses 'policies[0].namespace' --set-json "policies=[{\"name\":\"p\",\"spec\":$spec}]" --set 'managedNamespaces={a}'
}

@test "Helm 3 and Helm 4 lint the chart and render the same objects" {
  all=(--set serviceMonitor.enabled=true --set prometheusRule.enabled=true --set dashboard.enabled=true
    --set networkPolicy.enabled=true --set hostNetwork=true --set 'managedNamespaces={a}')
  for HELM_BIN in helm3 helm; do
    "$HELM_BIN" lint --strict --kube-version 1.30.0 "$CHART" "${all[@]}"
    render "${all[@]}"
    yq --output-format json --indent 0 'select(.kind)' "$MANIFESTS" | sort >"$BATS_TEST_TMPDIR/$HELM_BIN.json"
  done
  diff "$BATS_TEST_TMPDIR/helm3.json" "$BATS_TEST_TMPDIR/helm.json"
}

@test "every pod runs as a non-root user on a read-only root file system" {
  render
  pods='map(.spec.template.spec | select(.containers))'
  expect "$pods | map(.securityContext.runAsNonRoot) | unique" '[true]'
  expect "$pods | map(.containers[].securityContext.readOnlyRootFilesystem) | unique" '[true]'
}
