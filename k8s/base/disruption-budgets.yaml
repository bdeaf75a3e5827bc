# A node's drain takes one replica of a service at a time.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: accounts}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: accounts}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: annotation}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: annotation}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: archive}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: archive}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: captioning}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: captioning}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: downlink}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: downlink}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: retraining}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: retraining}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: scoring}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: scoring}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: triton}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: triton}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: web}}
