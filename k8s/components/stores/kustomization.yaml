# PostgreSQL and an S3 store inside the cluster, each as one replica on one volume.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - postgres.yaml
  - seaweedfs.yaml

components:
  - ../restricted

configMapGenerator:
  - name: database
    behavior: merge
    literals:
      - url=postgresql://scoti@postgres:5432/scoti
  - name: store
    behavior: merge
    literals:
      - url=s3://scoti
      - endpoint=http://seaweedfs:8333
      - region=us-east-1
      - allow-http=true
