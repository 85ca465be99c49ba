# KEDA scales the consumers by their streams, and edge is scaled by CPU.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [streams.yaml, edge.yaml]
patches:
  # Or each apply would undo the scaling.
  - target: { kind: Deployment, name: edge|policy|dispatch|receipts|meter }
    patch: |
      - { op: remove, path: /spec/replicas }
