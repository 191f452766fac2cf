# shellcheck shell=bash
# Runs steps beside each other, and keeps their output apart.

declare -A beside_pids
beside_output=$(mktemp -d -t weir-dev-XXXXXX)

# Each step leads a process group, so that its compilers and servers end with it.
end_unfinished() {
  local pid
  for pid in "${beside_pids[@]}"; do kill -- "-$pid" 2>/dev/null || true; done
  rm -rf "$beside_output"
}
trap end_unfinished EXIT

# beside NAME COMMAND...: starts it in the background.
beside() {
  set -m
  "${@:2}" </dev/null >"$beside_output/$1" 2>&1 &
  set +m
  beside_pids[$1]=$!
}

# finish NAME: waits for it, prints its output, and gives its status.
finish() {
  local status=0
  wait "${beside_pids[$1]}" || status=$?
  unset "beside_pids[$1]"
  cat "$beside_output/$1"
  return "$status"
}
