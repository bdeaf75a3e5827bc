# GPUs, TLS throughout, and a database and a store outside the cluster.
# Replace each example.org name, here and in the ingress component, and the range in stores.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: scoti

resources:
  - ../../base
  - stores.yaml

components:
  - ../../components/gpu
  - ../../components/tls
  - ../../components/ingress

images:
  - {name: scoti, newName: registry.example.org/scoti, newTag: 0.1.0}
  - {name: scoti-torch, newName: registry.example.org/scoti-torch, newTag: 0.1.0}

configMapGenerator:
  - name: scoti
    behavior: merge
    literals:
      - SCOTI_WEB_HOSTS=scoti.example.org
  - name: database
    behavior: merge
    literals:
      - url=postgresql://scoti@postgres.example.org:5432/scoti?sslmode=verify-full&sslrootcert=/etc/ssl/certs/ca-certificates.crt
  - name: store
    behavior: merge
    literals:
      - url=s3://scoti
      - endpoint=https://s3.example.org
      - region=us-east-1
      - allow-http=false
