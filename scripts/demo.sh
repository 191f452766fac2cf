#!/usr/bin/env bash
# demo [--storm] [--store S]   Run a gift search on sqlite, postgres or redis; --storm adds a mix of jobs
source scripts/lib/common.sh

storm='' store=sqlite
while (($#)); do
  if [[ $1 == --storm ]]; then
    storm=1
  elif [[ $1 == --store && ${2:-} =~ ^(sqlite|postgres|redis)$ ]]; then
    store=$2
    shift
  else
    echo "usage: ./dev demo [--storm] [--store sqlite|postgres|redis]" >&2
    exit 64
  fi
  shift
done
source scripts/lib/demo.sh

start_weir() {
  local listen=127.0.0.1:7480
  # Nobody will come to a demo that ends at once, so that one need not find the usual port free.
  [[ -t 1 ]] || listen=127.0.0.1:0
  WEIR_AUTH_ADMIN_KEY=$WEIR_KEY WEIR_AUTH_APP_KEY=$app_key WEIR_AUTH_TOKEN_SECRET=$(new_key) start weir "$weir" serve \
    --listen "${WEIR_SERVER_LISTEN:-$listen}" --store "$store_url" --set 'cors.origins=*'
  weir_pid=${pids[-1]}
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

"start_$store"
start_weir
start_giftgenius
search_for_gifts
[[ -z $storm ]] || start_storm
if [[ -t 1 || -n $storm ]]; then keep_serving "Weir is serving${storm:+ a storm of jobs}" "$weir_pid"; fi
