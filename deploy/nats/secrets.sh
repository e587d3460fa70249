#!/bin/sh
# Prints a new password for each one that nats.conf names, and a token for the console, as NAME=value lines.
set -eu

names=$(grep -o 'NATS_[A-Z0-9_]*_PASSWORD' "$(dirname "$0")/nats.conf")
for name in $names MUSTER_CONSOLE_TOKEN; do
  random=$(od -An -N24 -tx1 /dev/urandom)
  # NATS parses a variable's value, and would take one that starts with a digit for a number.
  printf '%s=p%s\n' "$name" "$(printf %s "$random" | tr -d ' \n')"
done
