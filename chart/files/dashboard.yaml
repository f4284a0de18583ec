# templates/dashboard.yaml lays these out, three to a row. RELEASE stands for the labels of this release's series.
panels:
  - title: Open incidents
    expr: max by (policy_namespace, policy, class) (watchpolicy_open_incidents{RELEASE}) > 0
    legend: "{{policy_namespace}}/{{policy}} {{class}}"
  - title: Conditions that do not hold
    expr: >-
      max by (policy_namespace, policy, condition, reason)
      (watchpolicy_policy_condition{RELEASE, status="False"})
    legend: "{{policy_namespace}}/{{policy}} {{condition}}: {{reason}}"
  - title: Held actions
    expr: max by (policy_namespace, policy, action, gate) (watchpolicy_action_held{RELEASE})
    legend: "{{policy_namespace}}/{{policy}} {{action}}: {{gate}}"
  - title: Incidents opened in the last hour
    expr: round(sum by (class) (increase(watchpolicy_incidents_total{RELEASE}[1h])))
    legend: "{{class}}"
  - title: Actions in the last hour
    expr: round(sum by (action) (increase(watchpolicy_actions_total{RELEASE}[1h])))
    legend: "{{action}}"
  - title: Admission requests
    expr: sum by (hook, changed) (rate(watchpolicy_admission_duration_seconds_count{RELEASE}[5m]))
    legend: "{{hook}}, changed={{changed}}"
    unit: reqps
  - title: Verdict delay, 99th percentile
    expr: histogram_quantile(0.99, sum by (le) (rate(watchpolicy_verdict_delay_seconds_bucket{RELEASE}[1h])))
    legend: delay
    unit: s
  - title: Reconciles
    expr: sum by (result) (rate(watchpolicy_reconcile_duration_seconds_count{RELEASE}[5m]))
    legend: "{{result}}"
    unit: ops
  - title: Live watches
    expr: max by (kind) (watchpolicy_watch_live{RELEASE})
    legend: "{{kind}}"
  - title: Leader
    expr: watchpolicy_leader{RELEASE}
    legend: "{{pod}}"
  - title: Memory
    expr: process_resident_memory_bytes{RELEASE}
    legend: "{{pod}}"
    unit: bytes
  - title: CPU cores
    expr: rate(process_cpu_seconds_total{RELEASE}[5m])
    legend: "{{pod}}"
