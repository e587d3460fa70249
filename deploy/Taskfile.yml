version: "3"

tasks:
  permissions:
    desc: Write the rules that deploy/nats/nats.conf includes, from `muster creds permissions`
    dir: nats
    cmds:
      - go build -o {{.TOOLS}}/muster ../../services/muster
      - for: [service, operator, viewer]
        cmd: "{{.TOOLS}}/muster creds permissions --fleet default --{{.ITEM}} > {{.ITEM}}.conf"
      - "{{.TOOLS}}/muster creds permissions --fleet default --agent worker > agent-worker.conf"

  check:
    desc: Check deploy/ with promtool, shellcheck, docker compose, kubectl and systemd-analyze, which must be on the PATH
    cmds: [./check.sh]
