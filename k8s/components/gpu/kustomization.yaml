# Gives each Triton replica a GPU, and publishes versions with triton_models/gpu.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
  - name: publisher
    behavior: merge
    literals:
      - SCOTI_DEVICE=cuda
      - SCOTI_PRECISION=fp16

patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: triton}
      spec:
        # An extra pod would wait for ever where every GPU is taken.
        strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
        template:
          spec:
            containers:
              - name: main
                resources:
                  requests: {cpu: "2", memory: 6Gi}
                  limits: {memory: 12Gi, nvidia.com/gpu: 1}
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: captioning}
      spec:
        template:
          spec:
            containers:
              - name: main
                env:
                  # Four views each: enough in flight for two of a GPU's batches.
                  - {name: SCOTI_CAPTIONING_WORKERS, value: "64"}
