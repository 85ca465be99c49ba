apiVersion: apps/v1
kind: Deployment
metadata:
  name: meter
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: meter }
spec:
  selector: { matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: meter } }
  template:
    metadata: { labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: meter } }
    spec:
      serviceAccountName: meter
      containers:
        - name: service
          image: counterfoil
          args: [serve, meter]
          ports: [{ name: http, containerPort: 8085 }]
          env:
            - { name: COUNTERFOIL_PORT, value: '8085' }
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: counterfoil-redis, key: REDIS_URL } }
            - name: DATABASE_URL
              valueFrom: { secretKeyRef: { name: counterfoil-database, key: DATABASE_URL } }
          resources:
            requests: { cpu: 50m, memory: 192Mi }
            limits: { memory: 512Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: meter
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: meter }
spec:
  selector: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: meter }
  ports: [{ name: http, port: 8085, targetPort: http }]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: meter
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: meter
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: meter }
