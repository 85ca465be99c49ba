# Lets receipts push checkpoints to COUNTERFOIL_WITNESS. Narrow the addresses to your witness's.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [network.yaml]
patches:
  - path: receipts.yaml
