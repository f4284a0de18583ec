# The scaffold has no flag for any timeout or period. Map the author's own flags with tuning.knobs.
name: controller-runtime
description: Go controllers built on controller-runtime or kubebuilder
verified: run
commands: [--health-probe-bind-address, --metrics-bind-address]
containers: [manager]
