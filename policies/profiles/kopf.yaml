name: kopf
description: Python operators built on kopf
verified: run
images: [nolar/kopf]
commands: [kopf]
envPrefixes: [KOPF_]
knobs:
  # No flag or variable reaches a timeout, so a module sets it at start-up.
  watchTimeout: [{ module: kopf, format: seconds }]
scope:
  namespaces: { flags: [--namespace, -n] }
  allNamespaces: { flags: [--all-namespaces, -A] }
fieldManagers: [kopf]
defaults:
  progress:
    lastHandledAnnotation: kopf.zalando.org/last-handled-configuration
    finalizer: kopf.zalando.org/KopfFinalizerMarker
  # A foreign annotation counts as a change and runs the operator's update handlers.
  nudge: never
advice: { watch: 3m }
