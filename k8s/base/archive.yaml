# Image records and files, and the change feed. It decodes what is uploaded.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: archive
  labels:
    scoti/grpc: "true"
    scoti/database: "true"
    scoti/store: "true"
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: archive}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: archive
        scoti/grpc: "true"
        scoti/database: "true"
        scoti/store: "true"
    spec:
      containers:
        - name: main
          image: scoti
          command: [scoti, serve, archive]
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: archive
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: archive}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
