apiVersion: apps/v1
kind: Deployment
metadata:
  name: policy
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: policy }
spec:
  selector: { matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: policy } }
  template:
    metadata: { labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: policy } }
    spec:
      serviceAccountName: policy
      containers:
        - name: service
          image: counterfoil
          args: [serve, policy]
          ports: [{ name: http, containerPort: 8082 }]
          env:
            - { name: COUNTERFOIL_PORT, value: '8082' }
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: counterfoil-redis, key: REDIS_URL } }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: policy
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: policy }
spec:
  selector: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: policy }
  ports: [{ name: http, port: 8082, targetPort: http }]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: policy
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: policy
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: policy }
