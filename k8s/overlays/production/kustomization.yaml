# Needs a Redis and a PostgreSQL of your own, KEDA and the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: counterfoil
resources: [../../base]
components:
  - ../../components/external-stores
  - ../../components/autoscaling
  - ../../components/monitoring
images:
  - { name: counterfoil, newName: counterfoil, newTag: 0.1.0 }
