apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: apply-out
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: apply }
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/component: control }
      ports: [{ port: 8081 }]
