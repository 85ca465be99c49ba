apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dns
spec:
  podSelector: {}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: kube-system }
      ports: [{ port: 53, protocol: UDP }, { port: 53 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: edge-in
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: edge }
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { counterfoil/agents: 'true' }
      ports: [{ port: 8080 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: edge-out
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: edge }
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/component: control }
      ports: [{ port: 8081 }]
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/component: dispatch }
      ports: [{ port: 8083 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: control-in
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: control }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/component
                operator: In
                values: [edge, apply]
        - namespaceSelector:
            matchLabels: { counterfoil/admins: 'true' }
      ports: [{ port: 8081 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dispatch-in
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: dispatch }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/component: edge }
      ports: [{ port: 8083 }]
---
# Only dispatch reaches vendors: those on the internet, and those in a namespace that is marked for it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dispatch-out
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: dispatch }
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: { cidr: '2000::/3' }
      ports: [{ port: 443 }]
    - to:
        - namespaceSelector:
            matchLabels: { counterfoil/vendors: 'true' }
---
# Traces, by OTLP over HTTP, to a collector in a namespace that is marked for it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-collector
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [edge, policy, dispatch, receipts, meter, control]
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: { counterfoil/tracing: 'true' }
      ports: [{ port: 4318 }]
