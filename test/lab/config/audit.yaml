apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  # The cluster's own components would drown out what tests look for.
  - level: None
    users: [lab-system, "system:apiserver"]
  - level: Metadata
