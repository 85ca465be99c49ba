# Has KEDA read a Redis Cluster. It goes after autoscaling. The services find out by themselves.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: TriggerAuthentication, name: redis }
    patch: |
      - { op: test, path: /spec/secretTargetRef/0/parameter, value: address }
      - { op: replace, path: /spec/secretTargetRef/0/parameter, value: addresses }
  # Only as a source for the replacement: a patch cannot reach every item of a list.
  - target: { kind: ScaledObject, name: policy }
    patch: |
      - { op: replace, path: /spec/triggers/0/type, value: redis-cluster-streams }
replacements:
  - source: { kind: ScaledObject, name: policy, fieldPath: spec.triggers.0.type }
    targets:
      - select: { kind: ScaledObject }
        fieldPaths: [spec.triggers.*.type]
