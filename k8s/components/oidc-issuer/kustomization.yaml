# Lets edge and control fetch an issuer's keys. Narrow the addresses to your issuer's.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [network.yaml]
