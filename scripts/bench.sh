#!/usr/bin/env bash
# bench [growth|ROW...]        Measure Weir beside Nchan, Node and BullMQ, or as it grows
source scripts/lib/common.sh
source scripts/lib/node.sh

install_packages build bench
install_npm_packages
[[ -n ${WEIR_BINARY:-} ]] || build release

ulimit -n 20000 || { echo "The benchmarks need 20,000 file descriptors a process." >&2 && exit 1; }
# The first core is the servers'.
if [[ ${1:-} == growth ]]; then
  exec taskset --cpu-list 1 node bench/growth.mjs
fi
exec taskset --cpu-list 1 node bench/compare.mjs "$@"
