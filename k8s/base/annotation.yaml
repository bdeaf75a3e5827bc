# Proposals, votes and the review queue.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: annotation
  labels:
    scoti/grpc: "true"
    scoti/database: "true"
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: annotation}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: annotation
        scoti/grpc: "true"
        scoti/database: "true"
    spec:
      containers:
        - name: main
          image: scoti
          command: [scoti, serve, annotation]
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: annotation
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: annotation}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
