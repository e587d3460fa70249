# Adds TLS to compose.yaml, once it is linked as compose.override.yaml. Compose mounts each file with the owner and
# the mode that it has here, so let everyone read the files in certs, and nobody else enter that directory.
x-nats: &nats
  command: [nats-server, --config, /etc/nats/tls.conf]
  environment:
    NATS_TLS_CERT: /run/secrets/tls.crt
    NATS_TLS_KEY: /run/secrets/tls.key
    NATS_TLS_CA: /run/secrets/ca.crt
  secrets: [tls.crt, tls.key, ca.crt]

x-muster: &muster
  environment: {NATS_CA: /run/secrets/ca.crt}
  secrets: [ca.crt]

services:
  n0: *nats
  n1: *nats
  n2: *nats
  muster0: *muster
  muster1: *muster

secrets:
  tls.crt: {file: certs/tls.crt}
  tls.key: {file: certs/tls.key}
  ca.crt: {file: certs/ca.crt}
