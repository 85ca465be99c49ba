# A ConfigMap has no folders, so each file is put in its place here. One that is not listed is not applied.
apiVersion: batch/v1
kind: Job
metadata:
  name: apply
spec:
  template:
    spec:
      volumes:
        - name: workspace
          configMap:
            items:
              - { key: workspace.yaml, path: workspace.yaml }
              - { key: shop.openapi.yaml, path: shop.openapi.yaml }
              - { key: shop.cedar, path: policies/shop.cedar }
