apiVersion: apps/v1
kind: Deployment
metadata:
  name: receipts
spec:
  template:
    spec:
      containers:
        - name: service
          env:
            - name: COUNTERFOIL_WITNESS
              valueFrom: { secretKeyRef: { name: counterfoil-witness, key: COUNTERFOIL_WITNESS } }
            - name: COUNTERFOIL_WITNESS_TOKEN
              valueFrom:
                {
                  secretKeyRef: { name: counterfoil-witness, key: COUNTERFOIL_WITNESS_TOKEN, optional: true },
                }
