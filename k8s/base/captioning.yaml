# Decodes callers' files, and batches views for Triton.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: captioning
  labels:
    scoti/grpc: "true"
    scoti/store: "true"
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: captioning}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: captioning
        scoti/grpc: "true"
        scoti/store: "true"
    spec:
      containers:
        - name: main
          image: scoti
          command: [scoti, serve, captioning]
          env:
            - {name: SCOTI_TRITON_ADDRESS, value: "dns:///triton:8001"}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: captioning
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: captioning}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
