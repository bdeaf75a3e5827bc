# Search. Each replica keeps its own index, which is a cache of the archive.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scoring
  labels:
    scoti/grpc: "true"
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: scoring}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: scoring
        scoti/grpc: "true"
    spec:
      containers:
        - name: main
          image: scoti
          command: [scoti, serve, scoring]
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: scoring
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: scoring}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
