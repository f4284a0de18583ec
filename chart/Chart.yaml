apiVersion: v2
name: watchpolicy
description: Finds deaf, stuck and spinning Kubernetes controllers and cures each with the mildest remedy
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [operator, controller, watchdog]
annotations:
  artifacthub.io/license: Apache-2.0
