# Three NATS servers and two copies of the services, on one machine. In this directory:
#   (umask 077; set -C; nats/secrets.sh > .env)
#   docker compose up --build --wait
name: muster

x-hardened: &hardened
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-nats-environment: &nats-environment
  NATS_LISTEN: 0.0.0.0:4222
  NATS_MONITOR_LISTEN: 0.0.0.0:8222
  NATS_CLUSTER_LISTEN: 0.0.0.0:6222
  NATS_STORE: /data
  NATS_MAX_STORE: 8GB
  NATS_ROUTES: >-
    ["nats://route:${NATS_ROUTE_PASSWORD:?write the passwords to .env with nats/secrets.sh}@n0:6222",
    "nats://route:${NATS_ROUTE_PASSWORD}@n1:6222",
    "nats://route:${NATS_ROUTE_PASSWORD}@n2:6222"]

x-nats: &nats
  <<: *hardened
  image: nats:2.15.3-alpine
  command: [nats-server, --config, /etc/nats/nats.conf]
  env_file: .env
  stop_grace_period: 1m
  # It passes once the streams have caught up, so `up --wait` paces an upgrade.
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
    interval: 10s
    start_period: 1m

x-muster: &muster
  <<: *hardened
  build: {context: .., dockerfile: deploy/Dockerfile}
  command:
    - serve
    - --replicas=3
    - --http=:4280
    - --console-host=muster0
    - --console-host=muster1
    - --log-format=json
    - --nats-monitor=http://n0:8222,http://n1:8222,http://n2:8222
  environment:
    NATS_URL: "nats://service:${NATS_SERVICE_PASSWORD:?write the passwords to .env with nats/secrets.sh}@n0:4222,\
      nats://service:${NATS_SERVICE_PASSWORD}@n1:4222,\
      nats://service:${NATS_SERVICE_PASSWORD}@n2:4222"
    # For commands that are run in the container, such as doctor.
    MUSTER_INBOX_PREFIX: _INBOX_default._service
    MUSTER_CONSOLE_TOKEN: ${MUSTER_CONSOLE_TOKEN:-}
    TMPDIR: /data
  # For the bodies of items and the text of mail, which would otherwise stay in memory.
  volumes: [/data]

services:
  n0:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: n0}
    volumes: ["./nats:/etc/nats:ro", "n0:/data"]
    ports: ["127.0.0.1:4222:4222"]
  n1:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: n1}
    volumes: ["./nats:/etc/nats:ro", "n1:/data"]
    ports: ["127.0.0.1:4223:4222"]
  n2:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: n2}
    volumes: ["./nats:/etc/nats:ro", "n2:/data"]
    ports: ["127.0.0.1:4224:4222"]
  muster0:
    <<: *muster
    ports: ["127.0.0.1:4280:4280"]
  muster1:
    <<: *muster
    ports: ["127.0.0.1:4281:4280"]

volumes:
  n0:
  n1:
  n2:
