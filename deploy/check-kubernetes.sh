#!/usr/bin/env bash
# Applies kubernetes/, with and without TLS, to a real API server. Its controllers then create each template's pods
# under the restricted security level. There is no node, so none of them runs.
set -euo pipefail
cd "$(dirname "$0")"

# In namespaces of its own it has only loopback, and whatever it starts ends with it.
if [ $$ != 1 ] || [ $# = 0 ]; then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  unshare --map-root-user --net --pid --fork --kill-child ./check-kubernetes.sh "$scratch"
  exit
fi
trap "exit 1" INT TERM # The first process of a namespace would ignore them.
ip link set lo up
cp -r kubernetes nats "$1"
cd "$1"
rm -rf kubernetes/tls/certs # This clone may have had TLS added.
sed -i '/^components:/d' kubernetes/kustomization.yaml
export HOME=$PWD KUBECONFIG=$PWD/kubeconfig

fail() {
  tail -n 15 ./*.log >&2
  echo "$0: $*" >&2
  exit 1
}

await() {
  local give_up=$((SECONDS + 120))
  until "$@" >waiting.log 2>&1; do
    [ $SECONDS -lt $give_up ] || fail "gave up waiting for: $*"
    sleep 0.5
  done
}

start_control_plane() {
  local token
  token=$(openssl rand -hex 24)
  echo "$token,check,check,system:masters" >tokens.csv
  nats/certificate.sh api 127.0.0.1 2>certificate.log
  etcd --data-dir etcd --listen-peer-urls http://127.0.0.1:2380 \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 >etcd.log 2>&1 &
  kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
    --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/16 --allow-privileged \
    --tls-cert-file api/tls.crt --tls-private-key-file api/tls.key --token-auth-file tokens.csv \
    --service-account-issuer https://127.0.0.1:6443 --service-account-key-file api/tls.crt \
    --service-account-signing-key-file api/tls.key >apiserver.log 2>&1 &
  {
    kubectl config set-cluster check --server https://127.0.0.1:6443 --certificate-authority api/ca.crt
    kubectl config set-credentials check --token "$token"
    kubectl config set-context check --cluster check --user check
    kubectl config use-context check
  } >/dev/null
  await kubectl get --raw /readyz
  kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
    --controllers serviceaccount,deployment,replicaset,statefulset >controllers.log 2>&1 &
}

has_pods() {
  kubectl -n "$1" get events --field-selector type=Warning
  [ "$(kubectl -n "$1" get pods -l "app.kubernetes.io/name=$2" -o name | wc -l)" = "$3" ]
}

apply_in() {
  kubectl create namespace "$1"
  kubectl label namespace "$1" pod-security.kubernetes.io/{enforce,warn}=restricted
  kubectl -n "$1" create secret generic muster --from-env-file <(nats/secrets.sh)
  await kubectl -n "$1" get serviceaccount default
  sed -i "s/^namespace: .*/namespace: $1/" kubernetes/kustomization.yaml
  kubectl apply --validate=strict --warnings-as-errors -k kubernetes
  await has_pods "$1" nats 3
  await has_pods "$1" muster 2
}

# The copy differs from a pod that was admitted only in being privileged.
refuses_privileged() {
  local plant='[
    {"op": "replace", "path": "/metadata", "value": {"name": "planted"}},
    {"op": "remove", "path": "/spec/containers/0/securityContext/allowPrivilegeEscalation"},
    {"op": "add", "path": "/spec/containers/0/securityContext/privileged", "value": true}]'
  kubectl -n "$1" get pod nats-0 -o json | kubectl patch --local -f - --type json -p "$plant" -o json >planted.json
  if kubectl -n "$1" create -f planted.json 2>refusal.log; then
    fail "a privileged pod was admitted"
  fi
  grep 'violates PodSecurity "restricted.*privileged' refusal.log || fail "it was refused for another reason"
}

start_control_plane
apply_in muster
refuses_privileged muster

nats/certificate.sh kubernetes/tls/certs nats-{0,1,2}.nats 2>certificate.log
echo 'components: [tls]' >>kubernetes/kustomization.yaml
apply_in muster-tls
