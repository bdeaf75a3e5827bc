# Adds every image on the volume that the claim scoti-images names, in shards.
# List it before the tls component.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - job.yaml

components:
  - ../restricted
