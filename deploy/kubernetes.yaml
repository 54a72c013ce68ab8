# Workers for a PostgreSQL that runs elsewhere. This has not been run on a cluster.
# docs/launching.md tells how to build the image and create the secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: optsvc-worker
spec:
  replicas: 8
  selector:
    matchLabels: { app: optsvc-worker }
  template:
    metadata:
      labels: { app: optsvc-worker }
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise set OPTSVC_* variables for a service called optsvc.
      enableServiceLinks: false
      # The pod's first process then reaps what a killed trial leaves behind.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: registry.example.org/optsvc # yours, built from the Dockerfile
          args: [worker]
          env:
            - name: OPTSVC_STORAGE
              valueFrom:
                secretKeyRef: { name: optsvc, key: OPTSVC_STORAGE }
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: { name: optsvc, key: PGPASSWORD }
          resources:
            limits:
              cpu: "2"
              memory: 4Gi
              # nvidia.com/gpu: 1
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
