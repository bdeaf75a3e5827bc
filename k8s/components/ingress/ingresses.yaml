# The annotations tell the controller that the pods speak TLS, and let large uploads through.
# They are ingress-nginx's. Other controllers have their own.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: HTTPS
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
spec:
  ingressClassName: nginx
  tls:
    - {hosts: [scoti.example.org], secretName: scoti-public-tls}
  rules:
    - host: scoti.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: web, port: {name: http}}}
---
# One address for the whole API: a gRPC call's path names its service.
# ingress-nginx refuses a dot in a path of the type Prefix.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: GRPCS
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
spec:
  ingressClassName: nginx
  tls:
    - {hosts: [api.scoti.example.org], secretName: scoti-public-tls}
  rules:
    - host: api.scoti.example.org
      http:
        paths:
          - path: /scoti.v1.AccountsService/
            pathType: ImplementationSpecific
            backend: {service: {name: accounts, port: {name: grpc}}}
          - path: /scoti.v1.AnnotationService/
            pathType: ImplementationSpecific
            backend: {service: {name: annotation, port: {name: grpc}}}
          - path: /scoti.v1.ArchiveService/
            pathType: ImplementationSpecific
            backend: {service: {name: archive, port: {name: grpc}}}
          - path: /scoti.v1.CaptioningService/
            pathType: ImplementationSpecific
            backend: {service: {name: captioning, port: {name: grpc}}}
          - path: /scoti.v1.DownlinkService/
            pathType: ImplementationSpecific
            backend: {service: {name: downlink, port: {name: grpc}}}
          - path: /scoti.v1.RetrainingService/
            pathType: ImplementationSpecific
            backend: {service: {name: retraining, port: {name: grpc}}}
          - path: /scoti.v1.ScoringService/
            pathType: ImplementationSpecific
            backend: {service: {name: scoring, port: {name: grpc}}}
