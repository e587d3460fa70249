#!/bin/sh
# Makes a private directory with a certificate for the named servers (tls.crt), its key (tls.key), and the authority
# that clients are to trust (ca.crt). They last ten years. The authority's key is not kept, so it signs nothing else.
set -eu

if [ $# -lt 2 ]; then
  echo "usage: $0 NEW-DIRECTORY NAME-OR-ADDRESS..." >&2
  exit 64
fi
dir=$1
shift

names=
for name in "$@"; do
  case $name in
    '' | *[!A-Za-z0-9.:*_-]*)
      echo "$0: '$name' is no host name or address; give each as an argument of its own" >&2
      exit 64
      ;;
    *:*) kind=IP ;;
    *[!0-9.]*) kind=DNS ;;
    *) kind=IP ;;
  esac
  names=${names:+$names,}$kind:$name
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(
  cd "$scratch"
  cat >openssl.cnf <<END
[req]
distinguished_name = subject
[subject]
[authority]
basicConstraints = critical,CA:TRUE
keyUsage = critical,keyCertSign
subjectKeyIdentifier = hash
[server]
basicConstraints = critical,CA:FALSE
keyUsage = critical,digitalSignature
# Each server is also a client of the others.
extendedKeyUsage = serverAuth,clientAuth
authorityKeyIdentifier = keyid
subjectAltName = $names
END
  openssl ecparam -genkey -name prime256v1 -noout -out ca.key
  openssl ecparam -genkey -name prime256v1 -noout -out tls.key
  openssl req -config openssl.cnf -x509 -extensions authority -key ca.key -subj /CN=muster-ca -days 3650 -out ca.crt
  openssl req -config openssl.cnf -new -key tls.key -subj /CN=muster -out tls.csr
  openssl x509 -req -in tls.csr -CA ca.crt -CAkey ca.key -CAcreateserial -days 3650 \
    -extfile openssl.cnf -extensions server -out tls.crt
)

mkdir -m 700 -- "$dir" # It fails if the directory exists, so no key is ever replaced.
install -m 644 -- "$scratch/ca.crt" "$scratch/tls.crt" "$dir"
install -m 600 -- "$scratch/tls.key" "$dir"
