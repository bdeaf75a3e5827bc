# A simulated rover, with its own disk and no database. A real one takes its place through
# SCOTI_ONBOARD_ADDRESS.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: onboard
  labels:
    scoti/grpc: "true"
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: onboard}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: onboard
        scoti/grpc: "true"
    spec:
      containers:
        - name: main
          image: scoti-torch
          command: [scoti, serve, onboard]
          env:
            - {name: SCOTI_CAPTIONING_WORKERS, value: "1"}
            - {name: SCOTI_DATA, value: /data/rover}
          volumeMounts:
            - {name: disk, mountPath: /data}
          resources:
            requests: {cpu: 100m, memory: 768Mi}
            limits: {memory: 3Gi}
      volumes:
        - name: disk
          persistentVolumeClaim: {claimName: onboard}
---
apiVersion: v1
kind: Service
metadata:
  name: onboard
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: onboard}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: onboard
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}
