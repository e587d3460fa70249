# Anyone may try the clients' port. The monitoring port has no password, and the routes are for the servers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: nats}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 4222}]
    - ports: [{port: 6222}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: nats}
    - ports: [{port: 8222}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: muster}
---
# Workers may be in any namespace. Only the probes and the metrics, which name no agent, answer without a token.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: muster
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: muster}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 4280}]
