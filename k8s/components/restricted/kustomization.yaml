# The restricted Pod Security level for every workload, with /tmp as the one place to write.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - path: pod.yaml
    target: {kind: Deployment|StatefulSet|Job}
