#!/usr/bin/env bash
# storm [OPTION...]            Offer one replica up to ten times what it can serve, and check that it holds
source scripts/lib/common.sh

if [[ -z ${WEIR_BINARY:-} ]]; then
  install_packages build
  build release
fi
if [[ $* =~ --store[\ =](postgres|redis)($|\ ) ]]; then install_packages "${BASH_REMATCH[1]}"; fi
exec node bench/storm.mjs "$@"
