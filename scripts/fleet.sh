#!/usr/bin/env bash
# fleet [--store redis]        Run the demo on PostgreSQL or Redis, three replicas and HAProxy
source scripts/lib/common.sh

if [[ ! $* =~ ^(--store\ (postgres|redis))?$ ]]; then
  echo "usage: ./dev fleet [--store postgres|redis]" >&2
  exit 64
fi
store=${BASH_REMATCH[2]:-postgres}
install_packages fleet
source scripts/lib/demo.sh
PATH=$PATH:/usr/sbin

start_replicas() {
  local name secret
  secret=$(new_key)
  for name in weir1 weir2 weir3; do
    WEIR_AUTH_ADMIN_KEY=$WEIR_KEY WEIR_AUTH_APP_KEY=$app_key WEIR_AUTH_TOKEN_SECRET=$secret \
      start "$name" "$weir" serve --listen 127.0.0.1:0 --store "$store_url" --set "fleet.name=$name" \
      --set drain.delay=2s --set net.trusted_proxies=127.0.0.1 --set 'cors.origins=*'
    WEIR_URL=$(await "$name" 'http://[^ ]+$')
    edits+=(-e "s/server $name .*/server $name ${WEIR_URL#http://}/")
    replica_pids+=("${pids[-1]}")
  done
}

start_haproxy() {
  local listen=127.0.0.1:7480
  [[ -t 1 ]] || listen=127.0.0.1:$(free_port)
  listen=${FLEET_LISTEN:-$listen}
  sed "${edits[@]}" -e "s/bind .*/bind $listen/" -e 's/maxconn .*/maxconn 2000/' deploy/haproxy.cfg >"$folder/haproxy.cfg"
  # -dR refuses a port that another HAProxy holds, where the two would share it.
  start haproxy haproxy -db -dR -f "$folder/haproxy.cfg"
  WEIR_URL=http://$listen
  until "$weir" status 2>/dev/null | grep weir3 >/dev/null; do
    if ! kill -0 "${pids[-1]}" 2>/dev/null; then
      cat "$folder/haproxy.log" >&2
      echo "To use another port: FLEET_LISTEN=127.0.0.1:7490 ./dev fleet" >&2
      return 1
    fi
    sleep 0.05
  done
}

edits=() replica_pids=()
"start_$store"
start_replicas
start_haproxy
start_giftgenius
search_for_gifts
say "The fleet"
"$weir" status
if [[ -t 1 ]]; then keep_serving "HAProxy is serving. Kill any of the replicas (${replica_pids[*]}) during a search" "${pids[0]}"; fi
