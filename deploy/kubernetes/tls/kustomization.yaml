# Adds TLS, once ../kustomization.yaml has "components: [tls]". For a secret that something
# else keeps, such as cert-manager, remove secretGenerator and give the secret that name.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
secretGenerator:
  - name: nats-tls
    files: [certs/tls.crt, certs/tls.key, certs/ca.crt]
patches:
  - path: nats.yaml
  - path: muster.yaml
