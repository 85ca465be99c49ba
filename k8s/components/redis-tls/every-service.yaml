apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  template:
    spec:
      containers:
        - name: service
          env:
            - name: COUNTERFOIL_REDIS_CA
              valueFrom: { secretKeyRef: { name: counterfoil-redis, key: REDIS_CA, optional: true } }
            - name: COUNTERFOIL_REDIS_CERT
              valueFrom: { secretKeyRef: { name: counterfoil-redis, key: REDIS_CERT, optional: true } }
            - name: COUNTERFOIL_REDIS_KEY
              valueFrom: { secretKeyRef: { name: counterfoil-redis, key: REDIS_KEY, optional: true } }
