apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # Pods take turns under a lock in the database, so each migration runs once.
      initContainers:
        - name: migrate
          image: scoti
          command: [scoti, migrate]
          env: &database
            - name: SCOTI_DATABASE_URL
              valueFrom: {configMapKeyRef: {name: database, key: url}}
            - name: PGPASSWORD
              valueFrom: {secretKeyRef: {name: scoti, key: database-password}}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: main
          env: *database
