# A small CPU cluster, complete with its database and store. Reach it by `kubectl port-forward`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: scoti

resources:
  - ../../base

components:
  - ../../components/stores

images:
  - {name: scoti, newName: registry.example.org/scoti, newTag: 0.1.0}
  - {name: scoti-torch, newName: registry.example.org/scoti-torch, newTag: 0.1.0}

configMapGenerator:
  - name: scoti
    behavior: merge
    literals:
      # Traffic between pods is plain, and only the network policies guard it.
      # If the cluster's network is not yours alone, add the tls component.
      - SCOTI_TLS_BY_PROXY=true

patches:
  - target: {kind: Deployment, name: accounts|annotation|archive|downlink|web}
    patch: |
      - {op: replace, path: /spec/replicas, value: 1}
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 1}
      - {op: replace, path: /spec/maxReplicas, value: 4}
