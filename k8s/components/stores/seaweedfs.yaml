apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: seaweedfs
spec:
  serviceName: seaweedfs
  selector:
    matchLabels: {app.kubernetes.io/name: seaweedfs}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: seaweedfs
    spec:
      containers:
        - name: main
          image: chrislusf/seaweedfs:4.18
          command: [weed, server]
          # Only S3 checks keys, so the rest listens inside the pod alone.
          args:
            - -dir=/data
            - -ip=127.0.0.1
            - -ip.bind=127.0.0.1
            - -master.peers=none
            - -master.telemetry=false
            - -master.volumeSizeLimitMB=1024
            - -volume.max=100
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port.iceberg=0
          env:
            - name: AWS_ACCESS_KEY_ID
              valueFrom: {secretKeyRef: {name: scoti, key: store-key-id}}
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: {secretKeyRef: {name: scoti, key: store-secret-key}}
          ports:
            - {name: store, containerPort: 8333}
          readinessProbe:
            httpGet: {port: store, path: /healthz}
            periodSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 100Gi}}
---
apiVersion: v1
kind: Service
metadata:
  name: seaweedfs
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: seaweedfs}
  ports:
    - {name: store, port: 8333, targetPort: store}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: seaweedfs}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: seaweedfs}}
  ingress:
    - from:
        - podSelector: {matchLabels: {scoti/store: "true"}}
      ports: [{port: 8333}]
