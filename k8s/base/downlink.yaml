# The ground side of a downlink.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: downlink
  labels:
    scoti/grpc: "true"
    scoti/database: "true"
    scoti/store: "true"
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: downlink}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: downlink
        scoti/grpc: "true"
        scoti/database: "true"
        scoti/store: "true"
    spec:
      containers:
        - name: main
          image: scoti
          command: [scoti, serve, downlink]
          resources:
            requests: {cpu: 50m, memory: 192Mi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: downlink
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: downlink}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
