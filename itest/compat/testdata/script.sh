#!/usr/bin/env bash
# A script that was written against the release. It works in the current directory, on a new fleet.
# Usage: script.sh DIRECTORY_OF_MUSTER NATS_URL
set -u
export PATH="$1:$PATH" NATS_URL="$2" HOME="$PWD"
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT

# expect CODE TEXT ARG... requires muster to exit with CODE, and to print TEXT on its standard output.
expect() {
  local code=$1 text=$2
  shift 2
  out=$(muster --timeout 1m "$@" </dev/null)
  local got=$?
  if [[ $got != "$code" || $out != *"$text"* ]]; then
    echo "muster $*: want exit code $code and '$text', got $got and '$out'" >&2
    exit 1
  fi
}

# await TEXT ARG... repeats a query until it prints TEXT.
await() {
  local giveUp=$((SECONDS + 60))
  until ((SECONDS > giveUp)) || [[ $(muster "${@:2}" 2>&1) == *"$1"* ]]; do sleep 0.1; done
  expect 0 "$@"
}

expect 0 '"missed_beats":5' settings --missed-beats 5 --json

# Sessions, leases, claims and records.
muster run --agent alice --lease deploy -- sh -ec '
  muster record put deploy/prod "{\"tag\":1}" --if-version 0
  muster claim take docs
  muster beat --status working --note shipping
  exec sleep 300' &
alice=$!
await shipping ls
expect 0 '{"tag":1}' record get deploy/prod
expect 1 '"code":"not_found"' record get nothing --json
expect 0 '"agent":"alice"' lease who deploy/prod --json
expect 0 docs claim ls
expect 75 '' run --agent bob --lease deploy/prod -- true
expect 75 '"code":"claimed"' run --agent bob -- muster claim take docs/intro --json
expect 0 '' run --agent bob -- sh -ec 'muster lease release "$(muster lease acquire tests)"'
expect 0 '"resource":"docs"' claim revoke docs --json
expect 64 '' lease acquire outside
expect 0 '"reason":"killed"' freeze alice --note enough --json
wait $alice
[[ $? == 76 ]] || { echo "a killed run did not exit with 76" >&2; exit 1; }
expect 77 '' run --agent alice -- true
expect 0 '' unfreeze alice
expect 0 enough history alice

# Work: a monitor, a gate, an unknown effect and a budget.
cat >job.sh <<'JOB'
case $(cat) in
  *'"observation":"passed"'*) ;;
  *) muster work wait --monitor ci --seen pending --every 1s ;;
esac
muster work note built --revision r1 --evidence 'the tests pass'
muster budget spend 10 --key tokens
muster work wait --gate 'Deliver it?'
muster effect deliver -- false || muster work wait --effect
muster work done delivered
JOB
attempt() { expect 0 '' work serve --agent fixer --limit 1 -- sh -e job.sh; }
expect 0 '"units":100' budget set fixer 100 --json
printf '%s\n' '{"title":"Fix","key":"fix"}' '{"title":"Tell","key":"tell","after":["fix"]}' >plan.jsonl
expect 0 '"existing":0' work add --file plan.jsonl --json
expect 0 '"existing":true' work add Again --key fix --json
expect 0 '"run":true' should-run --agent fixer --queue default --json
attempt
expect 0 '"target":"ci"' monitor ls --json
muster monitor serve --agent watcher -- echo passed &
attempt
expect 1 '"code":"conflict"' work approve fix --revision r0 --json
expect 0 '"state":"ready"' work approve fix --revision r1 --json
attempt
expect 0 Fix work ls --unknown
expect 0 '"state":"committed"' work resolve fix deliver committed --receipt sent --json
attempt
expect 0 '"result":"delivered"' work show fix --json
expect 0 '"spent":11' budget show fixer --json
expect 0 '"state":"cancelled"' work cancel tell --json
expect 0 '"state":"ready"' work retry tell --json
expect 0 '' work serve --agent fixer --limit 1 -- muster work fail --final 'nobody to tell'
expect 1 '"reason":"no_work"' should-run --agent fixer --queue default --json

# Mail.
muster inbox listen --agent shouter -- tr a-z A-Z &
listener=$!
expect 0 HELLO send shouter hello --wait
expect 0 AGAIN run --agent bob -- muster send shouter again --wait
expect 0 '' send carol 'are you there?'
message=$out
expect 0 'are you there?' inbox ls --agent carol
expect 0 '' inbox reply "$message" 'she is away'
expect 0 'she is away' inbox show "$message"
expect 0 '' retire shouter
wait $listener

# Alarms, and looking after the fleet.
expect 0 '"agent":"bob"' mute 1h --agent bob --json
expect 3 '' run --agent bob -- sh -c 'exit 3'
expect 0 '"kind":"agent_session_failed"' alarms --json
expect 0 work_failed alarms
expect 0 bob notify ls
expect 0 '' unmute --all
expect 0 '"type":"lease.released"' log --json
expect 0 message.closed log
expect 0 '"stale":false' status --json
expect 0 '"ok":true' doctor --json
expect 0 '"confirmed":true' backup fleet.backup --json
expect 0 'No promise is broken' verify
echo 'all is as released'
