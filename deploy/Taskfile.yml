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
    desc: Check deploy/ with each format's own tools, and a real API server; needs Linux, promtool and systemd-analyze
    deps: [":programs"]
    env: {MUSTER_TEST_NSC: "{{.TOOLS}}/nsc"}
    cmds:
      - for: [check.sh, check-kubernetes.sh]
        cmd: PATH="{{.TOOLS}}/programs/bin:$PATH" ./{{.ITEM}}
      - GOBIN={{.TOOLS}} go install github.com/nats-io/nsc/v2@v2.15.0
      - go test -count 1 ../itest/deploy -run TestNSC
