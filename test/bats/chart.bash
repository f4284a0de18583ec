load watchpolicy

CHART=$BATS_TEST_DIRNAME/../../chart

# render [HELM_FLAG...]: the release "watchpolicy" in the namespace "ops".
render() {
  render_chart watchpolicy "$CHART" --namespace ops --kube-version 1.30.0 "$@"
}

# render_values [HELM_FLAG...]: the same, with values from standard input.
render_values() {
  render --values - "$@"
}

# expect YQ_EXPRESSION EXPECTED: the expression gets all documents as one list; its result is compared as JSON.
expect() {
  local found
  found=$(yq eval-all --output-format json --indent 0 "[select(.kind)] | $1" "$MANIFESTS")
  [[ $found == "$2" ]] && return
  printf 'expected: %s\nfound:    %s\n' "$2" "$found" >&2
  return 1
}

# refuses TEXT HELM_FLAG...: rendering fails with TEXT in its message.
refuses() {
  local message
  if message=$(render "${@:2}" 2>&1); then
    echo "accepted: ${*:2}" >&2
    return 1
  fi
  [[ $message == *"$1"* ]] && return
  echo "no '$1' in: $message" >&2
  return 1
}
