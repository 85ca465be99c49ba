# A workspace of your own goes here. Before each apply: kustomize edit set annotation counterfoil/revision:SHA
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: counterfoil
resources: [../../apply]
images:
  - { name: counterfoil, newName: counterfoil, newTag: 0.1.0 }
configMapGenerator:
  - name: workspace
    files:
      - workspace.yaml
      - shop.openapi.yaml
      - policies/shop.cedar
patches:
  - path: files.yaml
