apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: edge
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: edge }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    # A replica can use about one core.
    - type: Resource
      resource:
        name: cpu
        target: { type: AverageValue, averageValue: 600m }
