# One Redis and one PostgreSQL, with no replica, backup or TLS.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [redis.yaml, postgres.yaml, network.yaml]
