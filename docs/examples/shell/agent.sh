#!/usr/bin/env bash
# An agent that takes one step of work after each answered beat, while it holds a lease.
#
#   agent.sh AGENT RESOURCE
#
# It needs nats and jq, and reads NATS_URL, NATS_CREDS and MUSTER_FLEET.
# It exits with 0 on a signal, and with 1 if it had to stop.
set -u
if [[ $# != 2 || ! $1 =~ ^[a-z0-9][a-z0-9_-]*$ ]]; then
  echo "usage: agent.sh AGENT RESOURCE, where AGENT is made of a-z 0-9 _ -" >&2
  exit 64
fi
agent=$1 resource=$2 fleet=${MUSTER_FLEET:-default} session='' fence=''

field() { jq -r "$1 // empty" <<<"$reply"; }
now_ms() { jq -n 'now * 1000 | floor'; }
# A signal interrupts wait, but not a sleep in the foreground.
pause() { sleep "$1" >/dev/null 2>&1 & wait $!; }

# ask VERB BODY sets reply, and code to "ok" or a refusal's. The exit status of nats tells neither.
ask() {
  reply=$(nats request --raw --no-templates --timeout 2s --inbox-prefix "_INBOX_$fleet.$agent" "muster.$fleet.agent.$agent.$1" "$2" </dev/null)
  code=$(field '.error.code // "ok"' 2>/dev/null)
  [[ -n $code && $code != overloaded ]] || code=unavailable
}

# insist repeats a request under one id, so that it takes effect once.
insist() {
  local body
  body=$(jq -c --arg id "$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')" '.request_id = $id' <<<"$2")
  for _ in 1 2 3 4 5; do
    ask "$1" "$body"
    [[ $code == unavailable ]] || return 0
    pause 1
  done
  stop 1 "$1 went unanswered; check NATS_URL, NATS_CREDS and MUSTER_FLEET"
}

# stop STATUS REASON signs out, which frees the lease. If that fails, silence ends the session.
stop() {
  trap '' INT TERM
  echo "stopped: $2"
  for job in $(jobs -p); do kill "$job" 2>/dev/null; done
  [[ -z $session ]] || ask session.close "{\"session\":\"$session\",\"exit_code\":$1}"
  exit "$1"
}
trap 'stop 0 "asked to stop"' INT TERM
refused() { stop 1 "$code: $(field '.error.message | @json')"; }

sent=$(now_ms)
insist session.open '{"title":"shell example"}'
[[ $code == ok ]] || refused
session=$(field .session.id) interval=$(field '.session.interval_ms / 1000') trust_ms=$(field '.session.grace_ms * 0.9 | floor')
trusted_until=$((sent + trust_ms))
echo "joined as $session"

while true; do
  if [[ -z $fence ]]; then
    insist lease.acquire "$(jq -nc --arg s "$session" --arg r "$resource" '{session: $s, resources: [$r]}')"
    [[ $code == ok || $code == held ]] || refused
    fence=$(field .lease.fence)
  fi
  sent=$(now_ms) # Count from the send: a slow answer must not lengthen our trust.
  ask beat "{\"session\":\"$session\",\"fences\":[$fence]}"
  case $code in
    ok) trusted_until=$((sent + trust_ms)) ;;
    unavailable) ;;
    *) refused ;;
  esac
  [[ -z $(field '.lost[0]') ]] || stop 1 "the lease was revoked"
  (($(now_ms) < trusted_until)) || stop 1 "out of touch with the mesh for too long"
  if [[ $code == ok && -n $fence ]]; then
    echo "working under fence $fence" # Your work goes here. A step must take less than an interval.
  fi
  if [[ $code == ok ]]; then pause "$interval"; else pause 0.25; fi
done
