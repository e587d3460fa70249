version: "3"

vars:
  EXAMPLES: "{{.ROOT_DIR}}/docs/examples/deploy"

tasks:
  test:
    desc: "Drive every SDK through the same faults, and run their guide; test flags go after --"
    deps: [":programs"]
    env: {MUSTER_LONG: "1"}
    cmds: ["go test -count 1 ./... {{.CLI_ARGS}}"]

  lint:
    desc: Lint and type-check the conformance drivers and the guide's workers, with each SDK's own settings
    cmds:
      - task: lint:python
      - task: lint:typescript
      - "{{.TOOLS}}/programs/bin/shellcheck {{.EXAMPLES}}/deploy.sh"

  lint:python:
    internal: true
    deps: [":programs"]
    dir: "{{.ROOT_DIR}}/pkg/python"
    vars:
      BIN: "{{.TOOLS}}/programs/bin"
      FILES: "{{.TASKFILE_DIR}}/drivers {{.EXAMPLES}}"
    cmds:
      # They are scripts, so they need no __init__.py.
      - "{{.BIN}}/ruff check --config pyproject.toml --ignore INP001 {{.FILES}}"
      - "{{.BIN}}/ruff format --config pyproject.toml --check {{.FILES}}"
      - "{{.BIN}}/mypy {{.FILES}}"

  # They are checked inside a copy of the package, so that its settings apply, and import it as it is built.
  lint:typescript:
    internal: true
    dir: "{{.ROOT_DIR}}/pkg/typescript"
    vars:
      COPY: "{{.TOOLS}}/conformance-lint"
    cmds:
      - defer: rm -rf {{.COPY}}
      - mkdir -p {{.COPY}}/test
      - cp -R src package*.json tsconfig*.json eslint.config.js .prettierrc .npmrc {{.COPY}}
      - cp {{.TASKFILE_DIR}}/drivers/*.ts {{.EXAMPLES}}/*.ts {{.COPY}}/test
      - |
        cd {{.COPY}}
        npm ci --no-audit --no-fund
        npm run build
        mkdir node_modules/@muster && ln -s ../.. node_modules/@muster/sdk
        echo '{"type": "module"}' > test/package.json
        npx tsc --noEmit
        npx prettier --check test/*.ts
        npx eslint --max-warnings 0 test
