# Gives the certificates in the Secret counterfoil-redis to the services and, after autoscaling, to KEDA.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: every-service.yaml
    target: { kind: Deployment, name: edge|policy|dispatch|receipts|meter|control }
  - target: { kind: TriggerAuthentication, name: redis }
    patch: |
      - op: add
        path: /spec/secretTargetRef/-
        value: { parameter: tls, name: counterfoil-redis, key: REDIS_TLS }
      - op: add
        path: /spec/secretTargetRef/-
        value: { parameter: ca, name: counterfoil-redis, key: REDIS_CA }
      - op: add
        path: /spec/secretTargetRef/-
        value: { parameter: cert, name: counterfoil-redis, key: REDIS_CERT }
      - op: add
        path: /spec/secretTargetRef/-
        value: { parameter: key, name: counterfoil-redis, key: REDIS_KEY }
