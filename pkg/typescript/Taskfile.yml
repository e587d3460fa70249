version: "3"

tasks:
  check:
    desc: Lint, type-check and test the TypeScript SDK, against a real mesh
    deps: [install]
    env: {MUSTER_TEST_BINARY: "{{.TOOLS}}/test/muster{{exeExt}}"}
    cmds:
      - npm run lint
      - go build -C {{.ROOT_DIR}} -buildvcs=false -ldflags=-w -o "$MUSTER_TEST_BINARY" ./services/muster
      - rm -rf build && npm test

  pack:
    desc: Build the TypeScript SDK's package into dist/
    deps: [install]
    cmds:
      - rm -rf dist && mkdir -p {{.ROOT_DIR}}/dist
      - npm pack --pack-destination {{.ROOT_DIR}}/dist

  install:
    internal: true
    run: once
    cmds: [npm ci --no-audit --no-fund]
