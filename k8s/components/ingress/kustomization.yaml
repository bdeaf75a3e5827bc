# The web app and the API from outside the cluster. It needs the tls component.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - ingresses.yaml
