apiVersion: apps/v1
kind: Deployment
metadata:
  name: edge
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: edge }
spec:
  selector: { matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: edge } }
  template:
    metadata: { labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: edge } }
    spec:
      serviceAccountName: edge
      containers:
        - name: service
          image: counterfoil
          args: [serve, edge]
          ports: [{ name: http, containerPort: 8080 }]
          env:
            - { name: COUNTERFOIL_PORT, value: '8080' }
            - { name: COUNTERFOIL_CONTROL_URL, value: 'http://control:8081' }
            - { name: COUNTERFOIL_DISPATCH_URL, value: 'http://dispatch:8083' }
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: counterfoil-redis, key: REDIS_URL } }
            - name: COUNTERFOIL_SERVICE_SECRET
              valueFrom: { secretKeyRef: { name: counterfoil-service, key: COUNTERFOIL_SERVICE_SECRET } }
          resources:
            requests: { cpu: 225m, memory: 256Mi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: edge
  labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: edge }
spec:
  selector: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: edge }
  ports: [{ name: http, port: 8080, targetPort: http }]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: edge
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: edge
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: edge }
