# Scales Triton on its queue, which says more of a GPU's load than its CPU does.
# It needs a metrics adapter that serves nv_inference_pending_request_count for each pod.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: HorizontalPodAutoscaler, name: triton}
    patch: |
      - op: add
        path: /spec/metrics/-
        value:
          type: Pods
          pods:
            metric: {name: nv_inference_pending_request_count}
            target: {type: AverageValue, averageValue: "8"}
