version: "3"

vars:
  PYTHON_BIN: "{{.TOOLS}}/programs/bin"

tasks:
  check:
    desc: "Lint, type-check and test the Python SDK; unittest's flags go after --, as in: task python:check -- -k lease"
    deps: [":programs"]
    env:
      MUSTER_TEST_BINARY: "{{.TOOLS}}/test/muster"
      PYTHONPATH: "{{.TASKFILE_DIR}}/src"
    cmds:
      - "{{.PYTHON_BIN}}/ruff check"
      - "{{.PYTHON_BIN}}/ruff format --check"
      - "{{.PYTHON_BIN}}/mypy"
      - go build -buildvcs=false -ldflags=-w -o {{.TOOLS}}/test/muster ../../services/muster
      - "{{.PYTHON_BIN}}/python -X dev -m unittest {{.CLI_ARGS}}"

  pack:
    desc: Build the Python SDK's wheel into dist/
    deps: [":programs"]
    cmds:
      - "{{.PYTHON_BIN}}/python -m build --wheel --no-isolation --outdir {{.ROOT_DIR}}/dist"
      - chmod 644 {{.ROOT_DIR}}/dist/muster_sdk-*.whl # Flit leaves it readable by its owner alone.
