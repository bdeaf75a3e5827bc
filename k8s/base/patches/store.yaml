apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: main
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
