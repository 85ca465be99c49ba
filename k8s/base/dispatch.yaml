apiVersion: apps/v1
kind: Deployment
metadata:
  name: dispatch
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: dispatch }
spec:
  selector: { matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: dispatch } }
  template:
    metadata: { labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: dispatch } }
    spec:
      serviceAccountName: dispatch
      containers:
        - name: service
          image: counterfoil
          args: [serve, dispatch]
          ports: [{ name: http, containerPort: 8083 }]
          env:
            - { name: COUNTERFOIL_PORT, value: '8083' }
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: counterfoil-redis, key: REDIS_URL } }
            - name: COUNTERFOIL_VAULT_IDENTITY
              valueFrom: { secretKeyRef: { name: counterfoil-vault, key: COUNTERFOIL_VAULT_IDENTITY } }
          resources:
            requests: { cpu: 225m, memory: 256Mi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: dispatch
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: dispatch }
spec:
  selector: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: dispatch }
  ports: [{ name: http, port: 8083, targetPort: http }]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: dispatch
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: dispatch
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: dispatch }
