apiVersion: apps/v1
kind: Deployment
metadata:
  name: control
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: control }
spec:
  selector: { matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: control } }
  template:
    metadata: { labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: control } }
    spec:
      serviceAccountName: control
      containers:
        - name: service
          image: counterfoil
          args: [serve, control]
          ports: [{ name: http, containerPort: 8081 }]
          env:
            - { name: COUNTERFOIL_PORT, value: '8081' }
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: counterfoil-redis, key: REDIS_URL } }
            - name: DATABASE_URL
              valueFrom: { secretKeyRef: { name: counterfoil-database, key: DATABASE_URL } }
            - name: COUNTERFOIL_SERVICE_SECRET
              valueFrom: { secretKeyRef: { name: counterfoil-service, key: COUNTERFOIL_SERVICE_SECRET } }
            - name: COUNTERFOIL_ADMIN_TOKEN
              valueFrom: { secretKeyRef: { name: counterfoil-admin, key: COUNTERFOIL_ADMIN_TOKEN } }
            - name: COUNTERFOIL_VAULT_RECIPIENT
              valueFrom: { secretKeyRef: { name: counterfoil-vault, key: COUNTERFOIL_VAULT_RECIPIENT } }
          # The limit leaves room for an apply, which may compile with a heap of 2 GiB.
          resources:
            requests: { cpu: 100m, memory: 384Mi }
            limits: { memory: 3Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: control
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: control }
spec:
  selector: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: control }
  ports: [{ name: http, port: 8081, targetPort: http }]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: control
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: control
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: control }
