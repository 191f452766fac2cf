#!/usr/bin/env bash
# simulate [SEEDS...|STUDY]    Run seeds (1-1000) of the fault simulation; or --seed N, bugs or coverage
source scripts/lib/common.sh
source scripts/lib/sources.sh

processes=${WEIR_DEV_JOBS:-$(nproc)}

# plant_bugs [SEEDS [NAME_PATTERN]]
# The bugs go into a copy of the sources, so an interrupted run leaves none in the checkout.
plant_bugs() {
  local seeds=${1:-1-100} patches=$PWD/tests/simulation/bugs copy=build/planted patch found status=0
  mkdir -p "$copy"
  sources . | rsync --archive --checksum --no-times --files-from=- . "$copy"
  cd "$copy"
  export CCACHE_BASEDIR=$PWD
  build release simulator >&2
  build/release/simulator --processes "$processes" "$seeds" >&2
  for patch in "$patches"/${2:-*}.patch; do
    patch --quiet --strip=1 --no-backup-if-mismatch --input="$patch"
    build release simulator >&2
    found=$(build/release/simulator --processes "$processes" "$seeds" | grep -Po '^seed \K\d+' | sort -n) || true
    patch --quiet --strip=1 --no-backup-if-mismatch --reverse --input="$patch"
    echo "$(basename "$patch" .patch): found by $(wc -w <<<"$found") seeds, the first of them ${found%%$'\n'*}"
    [[ -n $found ]] || status=1
  done
  return "$status"
}

measure_coverage() {
  local folder=build/coverage
  local judged=(src/rules/*.cpp src/server/{admission,jobs,schedules,streams}/*.cpp src/store/layout/*.cpp src/worker/*.cpp)
  build coverage simulator
  rm -f "$folder"/*.profraw
  LLVM_PROFILE_FILE=$folder/%m.profraw "$folder/simulator" --processes "$processes" "${1:-1-100}"
  llvm-profdata-19 merge "$folder"/*.profraw --output="$folder/seeds.profdata"
  local options=("$folder/simulator" --instr-profile="$folder/seeds.profdata" --compilation-dir="$PWD")
  llvm-cov-19 show "${options[@]}" --show-branches=count "${judged[@]}" >"$folder/branches.txt"
  llvm-cov-19 report "${options[@]}" --show-region-summary=false "${judged[@]}"
  say "How often each branch was taken is in $folder/branches.txt"
}

case ${1:-} in
  bugs) install_packages build simulate && plant_bugs "${@:2}" ;;
  coverage) install_packages build simulate && measure_coverage "${@:2}" ;;
  *)
    install_packages build
    build release simulator >&2
    [[ ${1:-} != --seed ]] || exec build/release/simulator --timeline "${@:2}"
    exec build/release/simulator --processes "$processes" --faults "${@:-1-1000}"
    ;;
esac
