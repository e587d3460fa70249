set -e
input=$(cat)
field() { printf '%s' "$input" | jq -r "$1"; }
export INPUTS="$(field '[.inputs[]?.result] | join(", ")')" TROUBLES="$(field '.item.failures + .item.crashes + 0')"
muster budget spend 5 --key start
result=$(sh -ec "$(field .item.body)")
muster work done "$result"
