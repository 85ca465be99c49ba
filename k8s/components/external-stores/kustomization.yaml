# Lets the services reach a Redis and a PostgreSQL of your own. Narrow the addresses to theirs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [network.yaml]
