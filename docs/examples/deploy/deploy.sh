#!/bin/sh
# Stands in for the system that you deploy to, which remembers what it did in deployed.log.
#
#   deploy.sh SERVICE start FENCE    Deploy it and print a receipt, unless a higher fence has been here.
#   deploy.sh SERVICE find           Print its receipt, if it was deployed.
#
# Having deployed the service that $CRASH_AFTER names, it kills its caller before that can learn of it.
set -eu
touch deployed.log
if [ "$2" = start ]; then
  if ! awk -v fence="$3" '$NF > fence { exit 1 }' deployed.log; then
    echo "fence $3 is stale" >&2
    exit 1
  fi
  echo "$1 under fence $3" >>deployed.log
  if [ "$1" = "${CRASH_AFTER-}" ]; then kill -9 "$PPID"; fi
fi
SERVICE=$1 awk 'index($0, ENVIRON["SERVICE"] " under fence ") == 1' deployed.log
