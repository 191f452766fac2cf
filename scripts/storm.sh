#!/usr/bin/env bash
# storm [OPTION...]            Offer replicas up to ten times what they can serve, and check that they hold
source scripts/lib/common.sh

if [[ -z ${WEIR_BINARY:-} ]]; then
  install_packages build
  build release
fi
if [[ $* =~ --store[\ =](postgres|redis)($|\ ) ]]; then install_packages "${BASH_REMATCH[1]}"; fi
exec node bench/storm.mjs "$@"
