# TLS between pods, with the certificate in the Secret scoti-tls (tls.crt, tls.key and ca.crt).
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
  - name: scoti
    behavior: merge
    literals:
      - SCOTI_TLS_CERTIFICATE=/tls/tls.crt
      - SCOTI_TLS_KEY=/tls/tls.key
      - SCOTI_TLS_AUTHORITY=/tls/ca.crt

patches:
  - path: certificate.yaml
    target: {kind: Deployment|Job}
  # So that the database's URL can name /tls/ca.crt as its authority.
  - target: {kind: Deployment, labelSelector: scoti/database}
    patch: |
      - op: add
        path: /spec/template/spec/initContainers/0/volumeMounts/-
        value: {name: tls, mountPath: /tls, readOnly: true}
  - target: {kind: Deployment, name: triton}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --grpc-use-ssl=true}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --grpc-server-cert=/tls/tls.crt}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --grpc-server-key=/tls/tls.key}
  - target: {kind: Deployment, name: web}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/startupProbe/httpGet/scheme, value: HTTPS}
      - {op: add, path: /spec/template/spec/containers/0/livenessProbe/httpGet/scheme, value: HTTPS}
      - {op: add, path: /spec/template/spec/containers/0/readinessProbe/httpGet/scheme, value: HTTPS}
