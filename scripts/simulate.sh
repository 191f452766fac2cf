#!/usr/bin/env bash
# simulate [SEEDS...|STUDY]    Run seeds (1-1000) of the fault simulation; or --seed N, bugs or coverage
source scripts/lib/common.sh
source scripts/lib/sources.sh

processes=${WEIR_DEV_JOBS:-$(nproc)}

# seeds_that_fail SEEDS
seeds_that_fail() {
  build release simulator >&2 || exit
  build/release/simulator --processes "$processes" "$1" | grep -Po '^seed \K\d+' | sort -n || true
}

# test_passes NAME: of tests/simulated/. It is built unoptimised, since each bug needs a build and one short run.
test_passes() {
  [[ -f build/quick/build.ninja ]] ||
    cmake --preset release -B build/quick --log-level=WARNING -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DWEIR_TESTS=ON >&2 || exit
  build quick simulated_test >&2 || exit
  build/quick/simulated_test --gtest_filter="$1" >&2
}

# header_of PATCH FIELD
header_of() { sed -n "s/^$2: //p" "$1"; }

# check_bug PATCH [SEEDS]: with the patch applied, says what finds it. Fails if something that should does not.
check_bug() {
  local name test seed found status=0
  name=$(basename "$1" .patch) test=$(header_of "$1" Test) seed=$(header_of "$1" Seed)
  if [[ -n $test ]]; then
    if test_passes "$test"; then
      echo "$name: MISSED by $test" && status=1
    else
      echo "$name: found by $test"
    fi
  fi
  if [[ -n $seed ]]; then
    found=$(seeds_that_fail "$seed") || exit
    [[ -n $found ]] || { echo "$name: MISSED by its seed, $seed" && status=1; }
  fi
  if [[ -n ${2:-} ]]; then
    found=$(seeds_that_fail "$2") || exit
    echo "$name: found by $(wc -w <<<"$found") seeds, the first of them ${found%%$'\n'*}"
    [[ -n $found$test ]] || status=1
  fi
  return "$status"
}

# plant_bugs [SEEDS [NAME_PATTERN]]
# The bugs go into a copy of the sources, so an interrupted run leaves none in the checkout. One that has a test
# is rare, so the seeds are tried on it only if a pattern asks for that.
plant_bugs() {
  local seeds=${1:-1-100} copy=build/planted patches patch tried status=0
  mapfile -t patches < <(find "$PWD/tests/simulation/bugs" -name "${2:-*}.patch" | sort)
  ((${#patches[@]})) || { say "No bug is named $2" && return 1; }
  mkdir -p "$copy"/{src,tests}
  # The build would still find a source that has since been removed.
  (cd "$copy" && find src tests -type f) | sort | comm -23 - <(sources . | sort) | (cd "$copy" && xargs -rd '\n' rm --)
  sources . | rsync --archive --checksum --no-times --files-from=- . "$copy"
  cd "$copy"
  export CCACHE_BASEDIR=$PWD
  build release simulator >&2
  build/release/simulator --processes "$processes" "$seeds" >&2
  test_passes "$(sed -n 's/^Test: //p' "${patches[@]}" | paste -sd:)"
  for patch in "${patches[@]}"; do
    tried=$seeds
    [[ -n ${2:-} || -z $(header_of "$patch" Test) ]] || tried=
    patch --quiet --strip=1 --no-backup-if-mismatch --input="$patch"
    check_bug "$patch" "$tried" || status=1
    patch --quiet --strip=1 --no-backup-if-mismatch --reverse --input="$patch"
  done
  return "$status"
}

measure_coverage() {
  local folder=build/coverage
  local judged=(src/rules/*.cpp src/server/{admission,jobs,operations,schedules,streams}/*.cpp src/store/layout/*.cpp src/worker/*.cpp)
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
