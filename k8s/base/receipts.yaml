apiVersion: apps/v1
kind: Deployment
metadata:
  name: receipts
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: receipts }
spec:
  selector: { matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: receipts } }
  template:
    metadata: { labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: receipts } }
    spec:
      serviceAccountName: receipts
      containers:
        - name: service
          image: counterfoil
          args: [serve, receipts]
          ports: [{ name: http, containerPort: 8084 }]
          env:
            - { name: COUNTERFOIL_PORT, value: '8084' }
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: counterfoil-redis, key: REDIS_URL } }
            - name: DATABASE_URL
              valueFrom: { secretKeyRef: { name: counterfoil-database, key: DATABASE_URL } }
            - name: COUNTERFOIL_SIGNING_KEY
              valueFrom: { secretKeyRef: { name: counterfoil-ledger, key: COUNTERFOIL_SIGNING_KEY } }
            - name: COUNTERFOIL_STORAGE_KEY
              valueFrom: { secretKeyRef: { name: counterfoil-ledger, key: COUNTERFOIL_STORAGE_KEY } }
          resources:
            requests: { cpu: 325m, memory: 256Mi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: receipts
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: receipts }
spec:
  selector: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: receipts }
  ports: [{ name: http, port: 8084, targetPort: http }]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: receipts
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: receipts
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: receipts }
