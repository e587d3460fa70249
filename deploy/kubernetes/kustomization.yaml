# Three NATS servers and two copies of the services. It needs three nodes, a default
# storage class, and a secret named "muster" that holds what ../nats/secrets.sh prints.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: muster
resources: [../nats, nats.yaml, muster.yaml, network.yaml]
images:
  # No image is published. Build ../Dockerfile, push it, and name it here.
  - name: muster
    newName: registry.example.com/muster
    newTag: v1.0.0
