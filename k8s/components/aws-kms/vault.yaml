apiVersion: apps/v1
kind: Deployment
metadata:
  name: control-and-dispatch
spec:
  template:
    spec:
      containers:
        - name: service
          env:
            - { name: COUNTERFOIL_VAULT_PROVIDER, value: 'aws_kms' }
            - name: COUNTERFOIL_VAULT_KMS_KEY
              valueFrom: { secretKeyRef: { name: counterfoil-kms, key: COUNTERFOIL_VAULT_KMS_KEY } }
            - { name: COUNTERFOIL_VAULT_IDENTITY, $patch: delete }
            - { name: COUNTERFOIL_VAULT_RECIPIENT, $patch: delete }
