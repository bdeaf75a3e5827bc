# NVIDIA's image as it comes. A publisher beside it exports the versions that captioning asks for
# into a folder of this pod's own, so no volume is shared and a new replica fills itself.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: triton
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: triton}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: triton
        scoti/store: "true"
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      initContainers:
        - name: first-models
          command: [scoti, triton, publish, /tmp/models, --once]
          <<: &publisher
            image: scoti-torch
            envFrom:
              - configMapRef: {name: publisher}
            env:
              - name: SCOTI_STORE_URL
                valueFrom: {configMapKeyRef: {name: store, key: url}}
              - name: AWS_ENDPOINT_URL
                valueFrom: {configMapKeyRef: {name: store, key: endpoint}}
              - name: AWS_REGION
                valueFrom: {configMapKeyRef: {name: store, key: region}}
              - name: AWS_ALLOW_HTTP
                valueFrom: {configMapKeyRef: {name: store, key: allow-http}}
              - name: AWS_ACCESS_KEY_ID
                valueFrom: {secretKeyRef: {name: scoti, key: store-key-id}}
              - name: AWS_SECRET_ACCESS_KEY
                valueFrom: {secretKeyRef: {name: scoti, key: store-secret-key}}
            resources:
              requests: {cpu: 50m, memory: 768Mi}
              limits: {memory: 3Gi}
            volumeMounts:
              - {name: scratch, mountPath: /tmp}
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities: {drop: [ALL]}
        - name: publisher
          command: [scoti, triton, publish, /tmp/models]
          restartPolicy: Always
          <<: *publisher
      containers:
        - name: main
          image: nvcr.io/nvidia/tritonserver:26.07-py3
          command: [tritonserver]
          args:
            - --model-repository=/tmp/models/repository
            - --model-control-mode=poll
            - --repository-poll-secs=1
            # It opens no port, and exits, unless its first models load. A later one that
            # fails to load must not take the live one out of service.
            - --exit-on-error=true
            - --strict-readiness=false
            - --grpc-address=0.0.0.0
            - --grpc-port=8001
            - --http-address=0.0.0.0
            - --http-port=8000
            - --metrics-address=0.0.0.0
            - --metrics-port=9090
            # Clients look for new replicas only when a connection ends.
            - --grpc-max-connection-age=30000
            - --grpc-max-connection-age-grace=60000
          ports:
            - {name: grpc, containerPort: 8001}
            - {name: health, containerPort: 8000}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            httpGet: {port: health, path: /v2/health/live}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {port: health, path: /v2/health/live}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {port: health, path: /v2/health/ready}
            periodSeconds: 2
            timeoutSeconds: 5
          # Outlasts the DNS cache, as in patches/grpc.yaml.
          lifecycle: {preStop: {sleep: {seconds: 35}}}
          resources:
            requests: {cpu: "2", memory: 2560Mi}
            limits: {memory: 6Gi}
      terminationGracePeriodSeconds: 75
---
apiVersion: v1
kind: Service
metadata:
  name: triton
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: triton}
  ports:
    - {name: grpc, port: 8001, targetPort: grpc, appProtocol: grpc}
