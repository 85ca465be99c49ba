apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: counterfoil
resources:
  - namespace.yaml
  - edge.yaml
  - policy.yaml
  - dispatch.yaml
  - receipts.yaml
  - meter.yaml
  - control.yaml
  - network.yaml
patches:
  - path: every-service.yaml
    target: { kind: Deployment }
configMapGenerator:
  # Every service is given these, so none may be a secret.
  - name: counterfoil-settings
    literals:
      - COUNTERFOIL_REDIS_PREFIX=cf
      - COUNTERFOIL_PARTITIONS=1
      # Requests still arrive until every node has heard that the pod is going.
      - COUNTERFOIL_STOP_DELAY_MS=5000
      # Longer than the 55 s that a caller waits.
      - COUNTERFOIL_DRAIN_MS=60000
