apiVersion: apps/v1
kind: Deployment
metadata:
  name: muster
spec:
  template:
    spec:
      containers:
        - name: muster
          env:
            - {name: NATS_CA, value: /etc/certs/ca.crt}
          volumeMounts:
            - {name: certs, mountPath: /etc/certs, readOnly: true}
      volumes:
        # The services get the authority, and not the servers' key.
        - name: certs
          secret:
            secretName: nats-tls
            items: [{key: ca.crt, path: ca.crt}]
