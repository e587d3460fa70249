#!/bin/sh
# Appends one line for each round. If a crash leaves that in doubt, the readback looks for the line, so it is never
# written twice.
# shellcheck disable=SC2016 # The inner shells expand these.
set -eu
export PASSED="${PASSED:-passed.log}"
touch "$PASSED"
muster effect record --readback 'grep "$MUSTER_ITEM" "$PASSED"' -- \
  sh -c 'echo "$(date) passed, item $MUSTER_ITEM" | tee -a "$PASSED"'
