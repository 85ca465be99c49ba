# Seals with a key in AWS KMS in place of the age pair. Narrow the addresses to KMS's and STS's.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [network.yaml]
patches:
  - path: vault.yaml
    target: { kind: Deployment, name: control|dispatch }
