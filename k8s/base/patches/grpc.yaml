apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      containers:
        - name: main
          envFrom:
            - configMapRef: {name: scoti}
          env:
            - name: SCOTI_TOKEN
              valueFrom: {secretKeyRef: {name: scoti, key: token}}
          ports:
            - {name: grpc, containerPort: 50051}
            # A kubelet's probe sends no TLS, so health has a plain port of its own.
            - {name: health, containerPort: 50052}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            grpc: {port: 50052, service: liveness}
            timeoutSeconds: 5
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 2
            timeoutSeconds: 5
          # A cluster's DNS may name the pod, and not its successor, for 30 seconds more.
          lifecycle: {preStop: {sleep: {seconds: 35}}}
      terminationGracePeriodSeconds: 75
