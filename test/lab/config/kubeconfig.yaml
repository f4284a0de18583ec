apiVersion: v1
kind: Config
clusters:
  - name: lab
    cluster:
      server: https://10.96.0.1
      certificate-authority: "@LAB@/certs/apiserver.crt"
users:
  - name: lab
    user:
      token: "@TOKEN@"
contexts:
  - name: lab
    context: { cluster: lab, user: lab }
current-context: lab
