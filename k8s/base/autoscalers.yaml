# These three Deployments state no replicas, so that applying again does not undo the scaling.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: captioning}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: captioning}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: ContainerResource
      containerResource:
        name: cpu
        container: main
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: scoring}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scoring}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: ContainerResource
      containerResource:
        name: cpu
        container: main
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: triton}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: triton}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: ContainerResource
      containerResource:
        name: cpu
        container: main
        target: {type: Utilization, averageUtilization: 70}
