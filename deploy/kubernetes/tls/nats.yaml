apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  template:
    spec:
      containers:
        - name: nats
          command: [nats-server, --config, /etc/nats/tls.conf]
          env:
            - {name: NATS_TLS_CERT, value: /etc/certs/tls.crt}
            - {name: NATS_TLS_KEY, value: /etc/certs/tls.key}
            - {name: NATS_TLS_CA, value: /etc/certs/ca.crt}
          volumeMounts:
            - {name: certs, mountPath: /etc/certs, readOnly: true}
      volumes:
        # The files are root's, so the server reads them by the pod's fsGroup.
        - name: certs
          secret: {secretName: nats-tls, defaultMode: 0440}
