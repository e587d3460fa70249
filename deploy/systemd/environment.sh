#!/bin/sh
# Writes ../nats.env and ../serve.env, with new secrets, for the three named machines. It never replaces either.
set -euC

if [ $# != 3 ]; then
  echo "usage: $0 NAME NAME NAME" >&2
  exit 64
fi
cd "$(dirname "$0")/.."
for file in nats.env serve.env; do
  if [ -e $file ]; then
    echo "$0: $PWD/$file exists; for new passwords, remove nats.env and serve.env first" >&2
    exit 1
  fi
done

secrets=$(nats/secrets.sh)
secret() { printf '%s\n' "$secrets" | sed -n "s/^$1=//p"; }
route=nats://route:$(secret NATS_ROUTE_PASSWORD)
service=nats://service:$(secret NATS_SERVICE_PASSWORD)

umask 077
cat >nats.env <<END
$secrets
NATS_ROUTES='["$route@$1:6222", "$route@$2:6222", "$route@$3:6222"]'
END
cat >serve.env <<END
NATS_URL=$service@$1:4222,$service@$2:4222,$service@$3:4222
MUSTER_CONSOLE_TOKEN=$(secret MUSTER_CONSOLE_TOKEN)
MUSTER_FLAGS=--nats-monitor=http://$1:8222,http://$2:8222,http://$3:8222
END
