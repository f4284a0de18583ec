name: quarkus-operator-sdk
description: Operators built on the Quarkus Operator SDK
verified: source
envPrefixes: [QUARKUS_OPERATOR_SDK_]
knobs:
  # The image does not show the SDK's version, so the policy has to map this itself.
  listTimeout: [{ env: QUARKUS_OPERATOR_SDK_CACHE_SYNC_TIMEOUT, format: seconds, versions: '>=5.0.0' }]
ignores:
  - name: QUARKUS_KUBERNETES_CLIENT_REQUEST_TIMEOUT
    why: Quarkus releases before April 2026 fix it at build time.
  - name: QUARKUS_KUBERNETES_CLIENT_CONNECTION_TIMEOUT
    why: Quarkus releases before April 2026 fix it at build time.
