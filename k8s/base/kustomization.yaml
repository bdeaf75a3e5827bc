# Every service, the web app and Triton. An overlay adds the database, the store and encryption.
# Services are headless, so that a gRPC client sees each replica and spreads its calls.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespace.yaml
  - accounts.yaml
  - annotation.yaml
  - archive.yaml
  - captioning.yaml
  - downlink.yaml
  - onboard.yaml
  - retraining.yaml
  - scoring.yaml
  - triton.yaml
  - web.yaml
  - autoscalers.yaml
  - disruption-budgets.yaml
  - network-policies.yaml

components:
  - ../components/restricted

# A Deployment says by its labels what it is and what it uses, and gets only those secrets.
patches:
  - path: patches/grpc.yaml
    target: {kind: Deployment, labelSelector: scoti/grpc}
  - path: patches/database.yaml
    target: {kind: Deployment, labelSelector: scoti/database}
  - path: patches/store.yaml
    target: {kind: Deployment, labelSelector: scoti/store}

configMapGenerator:
  - name: scoti
    literals:
      - SCOTI_ACCOUNTS_ADDRESS=dns:///accounts:50051
      - SCOTI_ANNOTATION_ADDRESS=dns:///annotation:50051
      - SCOTI_ARCHIVE_ADDRESS=dns:///archive:50051
      - SCOTI_CAPTIONING_ADDRESS=dns:///captioning:50051
      - SCOTI_DOWNLINK_ADDRESS=dns:///downlink:50051
      - SCOTI_ONBOARD_ADDRESS=dns:///onboard:50051
      - SCOTI_RETRAINING_ADDRESS=dns:///retraining:50051
      - SCOTI_SCORING_ADDRESS=dns:///scoring:50051
      - SCOTI_LISTEN=0.0.0.0:50051
      - SCOTI_HEALTH_LISTEN=0.0.0.0:50052
      - SCOTI_METRICS_LISTEN=0.0.0.0:9090
      - SCOTI_WEB_LISTEN=0.0.0.0:8000
      - SCOTI_DATA=/tmp/scoti
  - name: database
  - name: store
  - name: publisher
    literals:
      - SCOTI_DEVICE=cpu
      - OMP_NUM_THREADS=1
