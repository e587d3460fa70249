#!/usr/bin/env bash
# Checks these files with their own tools, and starts none of them. The tests in itest/deploy do that.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
set -x

shellcheck ./*.sh ./*/*.sh ../itest/deploy/testdata/bin/*
promtool check rules --lint-fatal prometheus/alerts.yaml
promtool test rules prometheus/*_test.yaml

nats/secrets.sh >"$scratch/.env"
docker-compose --file compose.yaml --project-directory "$scratch" config --quiet
docker-compose --file compose.yaml --file compose.tls.yaml --project-directory "$scratch" config --quiet

# It wants each unit's program to exist, and only warns of a setting that it does not know.
check_units() {
  find "$scratch/units" -type f -exec sed -i -E 's|^(Exec[A-Za-z]+)=[^ ]+|\1=/bin/true|' {} +
  for unit in "$scratch"/units/*.service; do
    systemd-analyze security --offline=true --threshold=20 "$unit" >/dev/null
  done
  systemd-analyze verify --recursive-errors=no "$scratch"/units/*.service
}
install -D -m 644 -t "$scratch/units" systemd/*.service
check_units
cp -r systemd/tls/* "$scratch/units"
check_units
