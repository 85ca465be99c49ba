apiVersion: batch/v1
kind: Job
metadata:
  name: apply
  annotations:
    # A Job cannot be changed, so Argo CD and Flux must make it anew.
    argocd.argoproj.io/sync-options: Force=true,Replace=true
    kustomize.toolkit.fluxcd.io/force: enabled
spec:
  backoffLimit: 6
  activeDeadlineSeconds: 1200
  podFailurePolicy:
    rules:
      # The workspace is invalid or was refused, and would be again.
      - action: FailJob
        onExitCodes: { operator: In, values: [1] }
  template:
    metadata:
      labels: { app.kubernetes.io/name: counterfoil, app.kubernetes.io/component: apply }
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: apply
          image: counterfoil
          args: [apply, /workspace, --prune, --revision, $(REVISION), --secrets-dir, /vendor-secrets]
          env:
            - name: REVISION
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['counterfoil/revision']
            - { name: COUNTERFOIL_ADMIN_URL, value: 'http://control:8081' }
            - name: COUNTERFOIL_ADMIN_TOKEN
              valueFrom: { secretKeyRef: { name: counterfoil-admin, key: COUNTERFOIL_ADMIN_TOKEN } }
          resources:
            requests: { cpu: 100m, memory: 192Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: workspace, mountPath: /workspace, readOnly: true }
            - { name: vendor-secrets, mountPath: /vendor-secrets, readOnly: true }
      volumes:
        - name: workspace
          configMap: { name: workspace }
        - name: vendor-secrets
          secret: { secretName: vendor-secrets, optional: true, defaultMode: 288 } # 0440
