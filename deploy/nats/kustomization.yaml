# Gives ../kubernetes this directory's files. A change to one rolls the servers.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: nats
    files: [nats.conf, tls.conf, service.conf, operator.conf, viewer.conf, agent-worker.conf]
