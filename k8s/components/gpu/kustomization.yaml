# Gives each Triton replica a GPU, and publishes versions with triton_models/gpu.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
  - name: publisher
    behavior: merge
    literals:
      - SCOTI_DEVICE=cuda
      - SCOTI_PRECISION=fp16
  - name: scoti
    behavior: merge
    literals:
      # Four views each: enough in flight for two of a GPU's batches.
      - SCOTI_CAPTIONING_WORKERS=64

patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: triton}
      spec:
        template:
          spec:
            containers:
              - name: main
                resources:
                  requests: {cpu: "2", memory: 6Gi}
                  limits: {memory: 12Gi, nvidia.com/gpu: 1}
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
