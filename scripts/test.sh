#!/usr/bin/env bash
# test [quick|unit|FILE...]    Run every test, the quick or all unit tests, or some files of tests/
source scripts/lib/common.sh
source scripts/lib/beside.sh
source scripts/lib/downloads.sh
source scripts/lib/sources.sh
source scripts/lib/widget.sh

# Makes what the black-box tests need. Add a preparing step here.
prepare() {
  require_micromamba
  install_node
  install_packages build test package widget
  beside web build_for_web
  if [[ -z ${WEIR_BINARY:-} ]]; then
    say "Building"
    build release all simulator
  fi
  finish web
}

build_for_web() {
  install_downloads
  npm run --silent build --workspace sdk/js
  build_widget
}

# unit_tests [CTEST_OPTION...]
unit_tests() {
  say "Unit tests, under AddressSanitizer and UndefinedBehaviorSanitizer"
  # The compilers yield to the black-box tests, which may be running.
  (renice --priority 5 --pid "$BASHPID" >/dev/null && build asan unit_tests)
  # The stores' tests mostly wait for their servers.
  ctest --test-dir build/asan --output-on-failure --no-tests=error --parallel "$((2 * ${WEIR_DEV_JOBS:-$(nproc)}))" "$@"
}

# black_box_tests FILE...
# A file waits for four fifths of its time, so several share a core.
# The timeout here bounds a file; tests/support/test.mjs gives each test a shorter one.
black_box_tests() {
  say "Black-box tests"
  node --test --test-concurrency="${WEIR_TEST_FILES:-$((2 * $(nproc)))}" --test-timeout=900000 --test-reporter=spec "$@"
}

# Add a runner here.
all_tests() {
  local files status=0
  # These load a server from the test's own process, which must then have the time to do so.
  local loading=(tests/fleet/scaling.test.mjs tests/limits/backpressure.test.mjs)
  mapfile -t files < <(sources 'tests/*.test.mjs' | grep -vxFf <(printf '%s\n' "${loading[@]}"))
  black_box_tests "${loading[@]}" || status=1
  beside unit unit_tests
  black_box_tests "${files[@]}" || status=1
  finish unit || status=1
  return "$status"
}

case ${1:-all} in
  all)
    install_packages build unit test
    prepare
    all_tests
    ;;
  quick)
    install_packages build unit
    unit_tests --exclude-regex '^store_(postgres|redis|sqlite)$'
    ;;
  unit)
    install_packages build unit test
    unit_tests
    ;;
  *)
    prepare
    black_box_tests "$@"
    ;;
esac
