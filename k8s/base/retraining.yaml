# Trains new versions. A round is claimed in the database, so more replicas only stand by.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: retraining
  labels:
    scoti/grpc: "true"
    scoti/database: "true"
    scoti/store: "true"
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: retraining}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: retraining
        scoti/grpc: "true"
        scoti/database: "true"
        scoti/store: "true"
    spec:
      containers:
        - name: main
          image: scoti-torch
          command: [scoti, serve, retraining]
          env:
            # torch would start a thread for each of the node's cores.
            - name: OMP_NUM_THREADS
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 6Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: retraining
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: retraining}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
