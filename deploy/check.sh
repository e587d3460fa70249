#!/usr/bin/env bash
# Checks these files with their own tools, and starts nothing. `go test ./itest/deploy` starts nats/.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
set -x

shellcheck check.sh nats/secrets.sh
promtool check rules --lint-fatal prometheus/alerts.yaml
promtool test rules prometheus/alerts_test.yaml
kubectl kustomize kubernetes >/dev/null

nats/secrets.sh >"$scratch/.env"
docker compose --file compose.yaml --project-directory "$scratch" config --quiet

# It wants each unit's program to exist, and only warns of a setting that it does not know.
for unit in systemd/*.service; do
  sed 's|^ExecStart=[^ ]*|ExecStart=/bin/true|' "$unit" >"$scratch/${unit##*/}"
  systemd-analyze security --offline=true --threshold=20 "$scratch/${unit##*/}" >/dev/null
done
systemd-analyze verify --recursive-errors=no "$scratch"/*.service
