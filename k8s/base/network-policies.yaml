# Nothing is allowed but what is listed here and beside the stores. No pod reaches the internet.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: every-pod}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {scoti/monitoring: "true"}}
      ports: [{port: 9090}]
  egress:
    - to:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # Inside the namespace, it is the receiver's policy that decides.
    - to:
        - podSelector: {}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: api}
spec:
  podSelector: {matchLabels: {scoti/grpc: "true"}}
  ingress:
    - from:
        - podSelector: {}
        - namespaceSelector: {matchLabels: {scoti/client: "true"}}
      ports: [{port: 50051}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: web}}
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {scoti/client: "true"}}
      ports: [{port: 8000}]
---
# Triton checks no token.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: triton}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: triton}}
  ingress:
    - from:
        - podSelector: {matchLabels: {app.kubernetes.io/name: captioning}}
      ports: [{port: 8001}]
