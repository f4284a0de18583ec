load chart

RULES='map(.rules // []) | flatten'

# expect_group GROUP JSON: the resources and verbs of every rule for that group.
expect_group() {
  expect "$RULES | map(select(.apiGroups[0] == \"$1\")) | map([.resources, .verbs])" "$2"
}

@test "the bundled profiles' groups are granted unless that is turned off" {
  render
  expect_group operator.cluster.x-k8s.io '[[["*"],["get","list","watch","patch"]]]'
  render --set rbac.bundledProfiles=false
  expect_group operator.cluster.x-k8s.io '[]'
}

@test "policies, profiles and rbac.kinds each add their grant" {
  render_values <<'YAML'
policies:
  - name: p
    spec:
      target: {name: t}
      kinds:
        - apiVersion: one.example.com/v1
          kind: One
          owns: [{apiVersion: batch/v1, kind: Job, condition: Ready, ownedCondition: Complete}]
        - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy}
        - {apiVersion: networking.k8s.io/v1, kind: Ingress}
profiles:
  mine: {kinds: [{apiVersion: two.example.com/v1, kind: Two, plural: twos}]}
rbac:
  bundledProfiles: false
  kinds: [{apiGroup: three.example.com, resources: [threes]}]
YAML
  verbs='["get","list","watch","patch"]'
  expect_group one.example.com "[[[\"*\"],$verbs]]"
  expect_group two.example.com "[[[\"*\"],$verbs]]"
  expect_group three.example.com "[[[\"threes\"],$verbs]]"
  expect_group batch "[[[\"jobs\"],$verbs]]"
  expect_group networking.k8s.io "[[[\"ingresses\",\"networkpolicies\"],$verbs]]"
}

@test "no policy earns a right to Secrets, to patch RBAC, or to a whole built-in group" {
  render_values <<'YAML'
policies:
  - name: p
    spec:
      target: {name: t}
      kinds: [{apiVersion: v1, kind: Secret}, {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}]
YAML
  expect "$RULES | map(select(.resources | any_c(. == \"secrets\")) | .resourceNames)" '[["watchpolicy-tls"]]'
  expect_group rbac.authorization.k8s.io '[[["roles"],["get","list","watch"]]]'
  expect "$RULES | map(select(.resources[0] | test(\"[*]\")) | .apiGroups[0] | select(test(\"^[^.]*$|[.]k8s[.]io$\")))" '[]'
}

@test "rbac.kinds and profiles refuse Secrets and wildcards" {
  refuses 'rbac.kinds[0].resources' --set-json 'rbac.kinds=[{"apiGroup":"","resources":["secrets"]}]'
  refuses 'rbac.kinds[0].resources' --set-json 'rbac.kinds=[{"apiGroup":"rbac.authorization.k8s.io"}]'
  refuses apiGroup --set-json 'rbac.kinds=[{"apiGroup":"*"}]'
  refuses resources --set-json 'rbac.kinds=[{"apiGroup":"","resources":["pods/exec"]}]'
  refuses profiles --set-json 'profiles.x.kinds=[{"apiVersion":"v1","kind":"Pod","plural":"*"}]'
}

@test "managedNamespaces leaves only these rights cluster-wide" {
  render --set 'managedNamespaces={a,b}' --set-json 'rbac.kinds=[{"apiGroup":"x.io","resources":["wides"],"clusterWide":true}]'
  expect 'map(select(.kind == "ClusterRole" and .metadata.name == "watchpolicy.ops"))[0].rules | map(.resources[0])' \
    '["customresourcedefinitions","subjectaccessreviews","mutatingwebhookconfigurations","watchpolicies","wides"]'
  expect 'map(select(.kind == "Role" and .metadata.name == "watchpolicy.ops") | .metadata.namespace)' '["a","b"]'
}

@test "a namespace-scoped release has no cluster-scoped object" {
  render --set namespaceScoped=true
  expect 'map(select(.metadata.namespace != "ops") | .kind)' '[]'
}

@test "the view role gets policies but no incidents" {
  render
  expect 'map(select(.metadata.labels["rbac.authorization.k8s.io/aggregate-to-view"]) | .rules[].resources)' '[["watchpolicies"]]'
}

@test "no token can be made unless a target is listed, and then only one for /metrics" {
  tokens="$RULES | map(select(.resources[0] == \"serviceaccounts/token\") | .resourceNames)"
  render
  expect "$tokens" '[]'
  render --set 'metricsTokenTargets={a/b}'
  expect "$tokens" '[["watchpolicy-scraper"]]'
  expect 'map(select(.subjects[0].name == "watchpolicy-scraper") | .roleRef.name)' '["watchpolicy.ops.scraper"]'
  expect 'map(select(.kind == "ClusterRole" and .metadata.name == "watchpolicy.ops.scraper") | .rules)' \
    '[[{"nonResourceURLs":["/metrics"],"verbs":["get"]}]]'
}
