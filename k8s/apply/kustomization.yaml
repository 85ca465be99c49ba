# The Job that applies a workspace. An overlay gives it the files: see overlays/workspace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: counterfoil
resources: [job.yaml, network.yaml]
