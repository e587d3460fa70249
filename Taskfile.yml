version: "3"

vars:
  TOOLS: "{{.ROOT_DIR}}/.tools"
  NODE_TOOLS: pkg/typescript/node_modules/.bin
  CONSOLE_PRETTIER: >-
    {{.NODE_TOOLS}}/prettier --print-width 120 --single-quote --no-bracket-spacing 'services/console/web/*.js'

includes:
  conformance: {taskfile: itest/conformance, dir: itest/conformance}
  deploy: {taskfile: deploy, dir: deploy}
  python: {taskfile: pkg/python, dir: pkg/python}
  typescript: {taskfile: pkg/typescript, dir: pkg/typescript}

tasks:
  default:
    cmds: ["{{.TASK_EXE}} --list"]
    silent: true

  ci:
    desc: Run everything that a change must pass
    deps: [ci:tests, ci:spare]
    failfast: true
    cmds: [task: race]

  # The tests mostly wait, so what needs only the processor runs beside them, in the time that they leave.
  ci:spare:
    internal: true
    cmds:
      - nice -n 19 {{.TASK_EXE}} vet lint
      - nice -n 19 go list -race -test -export ./... > /dev/null # It compiles for the race detector.

  ci:tests:
    internal: true
    cmds:
      - task: nats
      - task: programs
      - task: test
      - task: slow
      - task: python:check
      - task: typescript:check
      - task: console:lint
      - task: conformance:lint
      - task: conformance:test
      - task: deploy:check
      - task: oldest
      - task: compat
      - task: agents:short

  generate:
    desc: Write schemas/, docs/reference/, the OpenAPI document and the SDKs' types from the code
    cmds: [go run ./services/muster/internal/generate]

  test:
    desc: Run the tests, which include a short chaos run
    cmds: [go test ./...]

  slow:
    desc: Run the packages that have slower tests too, such as the console's in Chromium and Firefox
    deps: [programs]
    cmds:
      - MUSTER_LONG=1 go test ./itest/channels ./itest/coding ./itest/console ./itest/deploy ./itest/fleet
        ./itest/gateway ./itest/notify ./itest/sdk ./itest/secure ./itest/soak ./itest/why ./itest/worker
      - MUSTER_LONG=1 go test ./itest/work -run 'FullArchive|TestPlace'
      # Firefox runs those that lean most on the browser: layout, keys, focus, storage, TLS and lost connections.
      - MUSTER_LONG=1 MUSTER_BROWSER=firefox go test ./itest/console
        -run 'EveryPageFits|NewUser|LeavesTheFocus|StaysText|KeepsAToken|TLSProxy|Outlives|AnswerIsLost|AScriptsError'

  console:firefox:
    desc: Run all of the console's tests in Firefox
    deps: [programs]
    cmds: [MUSTER_LONG=1 MUSTER_BROWSER=firefox go test ./itest/console]

  screenshots:
    desc: Picture every page of the console in screenshots/, for three fleets at two widths
    env: {MUSTER_LONG: "1", MUSTER_SCREENSHOTS: "{{.ROOT_DIR}}/screenshots"}
    cmds:
      - rm -rf screenshots
      - go test -count 1 ./itest/console -run TestEveryPageFits

  console:lint:
    desc: Check the console's scripts with ESLint and Prettier
    deps: [typescript:install]
    cmds:
      - "{{.NODE_TOOLS}}/eslint --max-warnings 0 --config pkg/typescript/eslint.console.js services/console/web"
      - "{{.CONSOLE_PRETTIER}} --check"

  console:format:
    desc: Format the console's scripts
    deps: [typescript:install]
    cmds: ["{{.CONSOLE_PRETTIER}} --write"]

  oldest:
    desc: Run a fleet on the oldest nats-server that Muster supports, and see an older one refused
    vars: {OLDEST: 2.11.0, TOO_OLD: 2.10.27}
    env:
      MUSTER_TEST_OLDEST_NATS: "{{.TOOLS}}/nats-{{.OLDEST}}/nats-server"
      MUSTER_TEST_TOO_OLD_NATS: "{{.TOOLS}}/nats-{{.TOO_OLD}}/nats-server"
    cmds:
      - GOBIN={{.TOOLS}}/nats-{{.OLDEST}} go install github.com/nats-io/nats-server/v2@v{{.OLDEST}}
      - GOBIN={{.TOOLS}}/nats-{{.TOO_OLD}} go install github.com/nats-io/nats-server/v2@v{{.TOO_OLD}}
      - go test -count 1 ./itest/deploy -run TestOldestServer

  compat:
    desc: "Hold today's code to the release; test flags go after --, as in: task compat -- -run OldAndNew"
    env: {MUSTER_RELEASE: "{{.TOOLS}}/release"}
    cmds:
      - GOBIN={{.TOOLS}} go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f
      - rm -rf {{.TOOLS}}/release && mkdir {{.TOOLS}}/release
      - tar -xzf itest/compat/testdata/release.tar.gz -C {{.TOOLS}}/release
      - go build -C {{.TOOLS}}/release -buildvcs=false -ldflags=-w -o muster ./services/muster
      - go test -count 1 -p 1 ./itest/compat {{if not .CLI_ARGS}}./itest/protocol{{end}} {{.CLI_ARGS}}

  agents:
    desc: "Test with the real Claude Code and Codex, offline and in namespaces; test flags go after --"
    platforms: [linux]
    vars:
      PREFIX: {sh: mktemp -du}
    cmds:
      - defer: rm -rf {{.PREFIX}}
      - mkdir {{.PREFIX}} && cp itest/agents/package.json itest/agents/package-lock.json {{.PREFIX}}
      - npm ci --prefix {{.PREFIX}} --no-audit --no-fund
      - MUSTER_TEST_AGENTS={{.PREFIX}} go test -count 1 -timeout 30m ./itest/agents -run '{{.RUN}}' {{.CLI_ARGS}}

  agents:short:
    desc: Run the part of `task agents` that CI does
    cmds:
      - task: agents
        vars: {RUN: TestALead|TestEachTerminal|TestARunOwns|TestWorktrees|TestHooksSend|TestPresetDoes|TestPresetFails}

  race:
    desc: Run the tests under the race detector
    cmds:
      - go test -race -vet off -timeout 20m $(go list ./... | grep -v /itest/faults$)
      - go test -race -vet off -timeout 20m ./itest/faults # Apart, since its many servers starve other packages.

  vet:
    desc: Compile and vet for every supported system, and check go.mod
    cmds:
      - GOOS=linux go vet ./...
      - for: [darwin, windows] # Their code is never run, so it is not worth optimizing.
        cmd: GOOS={{.ITEM}} go vet -gcflags 'all=-N -l -dwarf=false' ./...
      - go mod tidy -diff
      - cd itest/bench && go vet ./... && go mod tidy -diff

  lint:
    desc: Run golangci-lint on all code, tests too
    cmds:
      - GOBIN={{.TOOLS}} go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
      - "{{.TOOLS}}/golangci-lint run"
      - cd itest/bench && {{.TOOLS}}/golangci-lint run

  nats:
    desc: Install the nats CLI into .tools
    cmds: ["GOBIN={{.TOOLS}} go install github.com/nats-io/natscli/nats@v0.5.0"]

  programs:
    desc: Install from conda-forge, into .tools/programs, what the checks of Python, HTTP and deploy/ need
    run: once
    vars:
      PACKAGES: >-
        python=3.11 pip python-build flit-core=4 ruff=0.16.9 mypy=2.3.0 traefik=3.7.1
        etcd=3.4.16 kubernetes-server=1.34.3 kubernetes-client=1.34.3 docker-compose=5.5.1 shellcheck=0.11.0
    preconditions: [{sh: command -v micromamba, msg: "install micromamba first"}]
    status: ['test "$(cat {{.TOOLS}}/programs/packages)" = "{{.PACKAGES}}"']
    cmds:
      - rm -rf {{.TOOLS}}/programs
      - micromamba create -y -p {{.TOOLS}}/programs -c conda-forge {{.PACKAGES}}
      - echo "{{.PACKAGES}}" > {{.TOOLS}}/programs/packages

  chaos:
    desc: "Run the long fault tests (SEED=1 RUNS=3 TIME=1m SERVERS=1,3)"
    vars:
      FLAGS: -chaos.seed {{.SEED | default 1}} -chaos.runs {{.RUNS | default 3}} -chaos.time {{.TIME | default "1m"}}
      SIZES: '{{.SERVERS | default "1,3"}}'
    cmds:
      - MUSTER_LONG=1 go test -count 1 -timeout 30m ./itest/faults ./itest/deploy
      - for: {var: SIZES, split: ","}
        cmd: go test -count 1 -timeout 0 -v ./itest/chaos {{.FLAGS}} -chaos.servers {{.ITEM}}

  soak:
    desc: "Churn, rest and crash one mesh for a long time (TIME=30m SEED=1)"
    cmds:
      - MUSTER_LONG=1 go test -count 1 -timeout 0 -v ./itest/soak -soak.time {{.TIME | default "30m"}}
        -soak.seed {{.SEED | default 1}}

  bench:
    desc: "Measure Muster beside etcd, River (needs PostgreSQL) and bare NATS, as in: task bench -- -run pairs"
    cmds:
      - go build -o {{.TOOLS}}/muster ./services/muster
      - cd itest/bench && go run . -muster {{.TOOLS}}/muster {{.CLI_ARGS}}

  fuzz:
    desc: "Run each fuzz target (TIME=30s)"
    cmds:
      - |
        for package in ./pkg/wire ./pkg/ledger; do
          for target in $(go test -list '^Fuzz' "$package" | grep '^Fuzz'); do
            go test -run '^$' -fuzz "^$target\$" -fuzztime {{.TIME | default "30s"}} "$package"
          done
        done

  release:
    desc: "Build static binaries for every system into dist/, with checksums (VERSION=v1.0.0)"
    vars:
      DESCRIBED: {sh: git describe --tags --always --dirty}
      STAMP: "{{.VERSION | default .DESCRIBED}}"
    env: {CGO_ENABLED: "0"}
    cmds:
      - rm -rf dist
      - for:
          matrix: {OS: [linux, darwin, windows], ARCH: [amd64, arm64]}
        cmd: >-
          GOOS={{.ITEM.OS}} GOARCH={{.ITEM.ARCH}} go build -trimpath
          -ldflags "-s -w -X github.com/muster/muster/services/muster/internal/build.stamp={{.STAMP}}"
          -o dist/muster-{{.STAMP}}-{{.ITEM.OS}}-{{.ITEM.ARCH}}{{if eq .ITEM.OS "windows"}}.exe{{end}} ./services/muster
      - cd dist && {{if eq OS "darwin"}}shasum -a 256{{else}}sha256sum{{end}} muster-* > SHA256SUMS
