# A Helm 4 post-renderer that runs `watchpolicy render`, which must be on PATH.
apiVersion: v1
type: postrenderer/v1
name: watchpolicy
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: ${HELM_PLUGIN_DIR}/render.sh
    - os: windows
      command: watchpolicy
      args: [render]
