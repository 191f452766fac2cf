#!/usr/bin/env bash
# soak [TIME [SEED]]           Run the fault test with new seeds for so long (10m), or until one fails
source scripts/lib/common.sh

install_packages build test
[[ -n ${WEIR_BINARY:-} ]] || build release weir
exec node --test-reporter=spec tests/fleet/faults/soak.mjs "$@"
