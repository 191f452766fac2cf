#!/usr/bin/env bash
# demo [--storm]               Run a gift search, and on a terminal keep serving; --storm adds a mix of jobs
source scripts/lib/common.sh

if [[ $# -gt 0 && $* != --storm ]]; then
  echo "usage: ./dev demo [--storm]" >&2
  exit 64
fi
storm=${1:-}
products=${DEMO_PRODUCTS:-100000}

install_packages build widget
if [[ -z ${WEIR_BINARY:-} ]]; then
  say "Building"
  build release weir giftgenius
fi
weir=${WEIR_BINARY:-build/release/weir}

folder=$(mktemp -d -t weir-demo-XXXXXX)
pids=()
clean_up() {
  kill -KILL "${pids[@]}" || true
  wait
  rm -rf "$folder"
} 2>/dev/null
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

# start NAME COMMAND...: runs it until the demo ends, with its output in NAME.log.
start() {
  : >"$folder/$1.log"
  "${@:2}" >>"$folder/$1.log" 2>&1 &
  pids+=($!)
}

# await NAME PATTERN: prints the first match in the output of the newest program, or that output if it ends.
await() {
  until grep -Eom1 "$2" "$folder/$1.log"; do
    if ! kill -0 "${pids[-1]}" 2>/dev/null; then
      cat "$folder/$1.log" >&2
      return 1
    fi
    sleep 0.05
  done
}

new_key() { od -An -N20 -tx1 /dev/urandom | tr -d ' \n'; }

start_weir() {
  local listen=127.0.0.1:7480
  # Nobody will come to a demo that ends at once, so that one need not find the usual port free.
  [[ -t 1 ]] || listen=127.0.0.1:0
  export WEIR_URL WEIR_KEY
  WEIR_KEY=$(new_key)
  app_key=$(new_key)
  WEIR_AUTH_ADMIN_KEY=$WEIR_KEY WEIR_AUTH_APP_KEY=$app_key start weir "$weir" serve \
    --listen "${WEIR_SERVER_LISTEN:-$listen}" --store "sqlite:$folder/weir.db" --set 'cors.origins=*'
  if ! WEIR_URL=$(await weir 'http://[^ ]+$'); then
    echo "To use another port: WEIR_SERVER_LISTEN=127.0.0.1:0 ./dev demo" >&2
    return 1
  fi
  start giftgenius "$weir" work startGiftSearch --definition examples/giftgenius/type.json --concurrency 4 \
    -- "$(dirname "$weir")/giftgenius"
  await giftgenius 'waiting for jobs' >/dev/null
}

search_for_gifts() {
  local job
  say "Searching $products products for gifts for 200 people"
  job=$(node examples/demo/people.mjs "$products" | "$weir" submit startGiftSearch - --user demo)
  [[ ! -t 1 ]] || "$weir" watch "$job" --quiet
  "$weir" watch "$job" | node examples/demo/show.mjs
}

start_storm() {
  local type
  for type in buildReport syncContacts exportLedger streamLogs approveRefund; do
    start "$type" "$weir" work "$type" --public --concurrency 8 -- bash examples/demo/storm-job.sh
    await "$type" 'waiting for jobs' >/dev/null
  done
  start storm node examples/demo/storm.mjs
}

keep_serving() {
  local widget
  node examples/giftgenius/widget/build.mjs "$folder"
  node "$folder/add-view.mjs"
  WEIR_KEY=$app_key PORT=0 start widget node "$folder/server.mjs"
  widget=$(await widget '^http://.*')
  [[ -z $storm ]] || start_storm
  say "Weir is serving${storm:+ a storm of jobs}. Ctrl-C stops it and erases its data."
  cat <<END
Widget   $widget
Console  $WEIR_URL/console#key=$WEIR_KEY
MCP      $WEIR_URL/mcp, with the header "Authorization: Bearer $("$weir" token --user demo --ttl 24h)"
Shell    export WEIR_URL=$WEIR_URL WEIR_KEY=$WEIR_KEY; $weir jobs
END
  wait "${pids[0]}"
}

start_weir
search_for_gifts
if [[ -t 1 || -n $storm ]]; then keep_serving; fi
