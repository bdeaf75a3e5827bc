# The only ways out of the cluster. Set each range to where that store is.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-the-database}
spec:
  podSelector: {matchLabels: {scoti/database: "true"}}
  policyTypes: [Egress]
  egress:
    - to: [{ipBlock: {cidr: 10.0.0.0/8}}]
      ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-the-store}
spec:
  podSelector: {matchLabels: {scoti/store: "true"}}
  policyTypes: [Egress]
  egress:
    - to: [{ipBlock: {cidr: 10.0.0.0/8}}]
      ports: [{port: 443}]
