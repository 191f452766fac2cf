#!/usr/bin/env bash
# demo [--storm]               Run a gift search, and on a terminal keep serving; --storm adds a mix of jobs
source scripts/lib/common.sh

if [[ $# -gt 0 && $* != --storm ]]; then
  echo "usage: ./dev demo [--storm]" >&2
  exit 64
fi
storm=${1:-}
source scripts/lib/demo.sh

start_weir() {
  local listen=127.0.0.1:7480
  # Nobody will come to a demo that ends at once, so that one need not find the usual port free.
  [[ -t 1 ]] || listen=127.0.0.1:0
  WEIR_AUTH_ADMIN_KEY=$WEIR_KEY WEIR_AUTH_APP_KEY=$app_key start weir "$weir" serve \
    --listen "${WEIR_SERVER_LISTEN:-$listen}" --store "sqlite:$folder/weir.db" --set 'cors.origins=*'
  if ! WEIR_URL=$(await weir 'http://[^ ]+$'); then
    echo "To use another port: WEIR_SERVER_LISTEN=127.0.0.1:0 ./dev demo" >&2
    return 1
  fi
}

start_storm() {
  local type
  for type in buildReport syncContacts exportLedger streamLogs approveRefund; do
    start "$type" "$weir" work "$type" --public --concurrency 8 -- bash examples/demo/storm-job.sh
    await "$type" 'waiting for jobs' >/dev/null
  done
  start storm node examples/demo/storm.mjs
}

start_weir
start_giftgenius
search_for_gifts
[[ -z $storm ]] || start_storm
if [[ -t 1 || -n $storm ]]; then keep_serving "Weir is serving${storm:+ a storm of jobs}"; fi
