#!/bin/sh
# Does one check. The item comes as a line of JSON, and its title is "vet PACKAGE" or "test PACKAGE".
set -eu
read -r item
title=${item#*'"title":"'}
title=${title%%'"'*}

echo "replica $MUSTER_REPLICA, slot ${MUSTER_SLOT:-none}: $title"
case $title in
"vet "*) go vet -C ../../.. "./${title#vet }" ;;
"test "*) go test -C ../../.. -count 1 "./${title#test }" ;;
*) muster work fail --final "I only vet and test" ;;
esac
