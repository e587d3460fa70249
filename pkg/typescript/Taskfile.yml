version: "3"

tasks:
  check:
    desc: Lint, type-check and test the TypeScript SDK, against a real mesh
    deps: [install]
    env: {MUSTER_TEST_BINARY: "{{.TOOLS}}/test/muster{{exeExt}}"}
    cmds:
      - npm run lint
      - task: lint-gateway-client
      - >-
        go build -C {{.ROOT_DIR}} -buildvcs=false -ldflags=-w -o "{{.TOOLS}}/test/"
        ./services/muster github.com/nats-io/nats-server/v2
      - rm -rf build && npm test

  pack:
    desc: Build the TypeScript SDK's package into dist/
    deps: [install]
    cmds:
      - rm -rf dist && mkdir -p {{.ROOT_DIR}}/dist
      - npm pack --pack-destination {{.ROOT_DIR}}/dist

  lint-gateway-client:
    internal: true
    vars: {CLIENT: "{{.ROOT_DIR}}/itest/gateway/client/agent.ts"}
    cmds:
      - npx prettier --check --config .prettierrc "{{.CLIENT}}"
      # ESLint opens no file outside this directory.
      - npx eslint --max-warnings 0 --stdin --stdin-filename gateway-agent.ts < "{{.CLIENT}}"

  install:
    internal: true
    run: once
    cmds: [npm ci --no-audit --no-fund]
