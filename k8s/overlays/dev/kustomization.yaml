# Everything in one namespace, once each.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: counterfoil
resources: [../../base]
components: [../../components/stores]
images:
  - { name: counterfoil, newName: counterfoil, newTag: 0.1.0 }
patches:
  - target: { kind: Deployment }
    patch: |
      - { op: replace, path: /spec/replicas, value: 1 }
