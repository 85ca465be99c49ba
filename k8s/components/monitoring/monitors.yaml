apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: edge
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: edge }
  endpoints: [{ port: http, path: /metrics, interval: 30s }]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: policy
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: policy }
  endpoints: [{ port: http, path: /metrics, interval: 30s }]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: dispatch
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: dispatch }
  endpoints: [{ port: http, path: /metrics, interval: 30s }]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: receipts
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: receipts }
  endpoints: [{ port: http, path: /metrics, interval: 30s }]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: meter
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: meter }
  endpoints: [{ port: http, path: /metrics, interval: 30s }]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: control
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: control }
  endpoints: [{ port: http, path: /metrics, interval: 30s }]
