#!/usr/bin/env bash
# fuzz [SECONDS [TARGET...]]   Fuzz each of Weir's parsers for so long (300), under AddressSanitizer
source scripts/lib/common.sh

install_packages build unit
build fuzz fuzzer

seconds=${1:-300}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(ls tests/fuzz/seeds)

# fuzz TARGET: what it finds is left in build/fuzz/. With the fix, move it to the target's seeds.
fuzz() {
  local folder=build/fuzz/corpus/$1
  mkdir -p "$folder"
  FUZZ_TARGET=$1 build/fuzz/fuzzer -max_total_time="$seconds" -timeout=5 -rss_limit_mb=1024 -max_len=4096 \
    -artifact_prefix="build/fuzz/$1-" "$folder" "tests/fuzz/seeds/$1" 2>"$folder.log" ||
    { tail -n 40 "$folder.log" && return 1; }
  echo "$1: $(grep DONE "$folder.log")"
}
export -f fuzz
export seconds
printf '%s\n' "${targets[@]}" | xargs -P "${WEIR_DEV_JOBS:-$(nproc)}" -I{} bash -c 'fuzz {}'
