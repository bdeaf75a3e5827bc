# Users, roles and tokens.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: accounts
  labels:
    scoti/grpc: "true"
    scoti/database: "true"
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: accounts}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: accounts
        scoti/grpc: "true"
        scoti/database: "true"
    spec:
      containers:
        - name: main
          image: scoti
          command: [scoti, serve, accounts]
          env:
            - name: SCOTI_ADMIN_PASSWORD
              valueFrom: {secretKeyRef: {name: scoti, key: admin-password}}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: accounts
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: accounts}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
