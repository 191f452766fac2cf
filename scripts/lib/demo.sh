# shellcheck shell=bash
# What ./dev demo and ./dev fleet share. Each then sets WEIR_URL.

products=${DEMO_PRODUCTS:-100000}

install_packages build widget
if [[ -z ${WEIR_BINARY:-} ]]; then
  say "Building"
  build release weir giftgenius
fi
weir=${WEIR_BINARY:-build/release/weir}
source scripts/lib/demo-stores.sh

folder=$(mktemp -d -t weir-demo-XXXXXX)
pids=()
clean_up() {
  stop_postgres
  kill -KILL "${pids[@]}" || true
  wait
  rm -rf "$folder"
} 2>/dev/null
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

# start NAME COMMAND...: runs it until the demo ends, with its output in NAME.log.
start() {
  : >"$folder/$1.log"
  TMPDIR=$folder "${@:2}" >>"$folder/$1.log" 2>&1 &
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

export WEIR_URL WEIR_KEY
WEIR_KEY=$(new_key)
app_key=$(new_key)

start_giftgenius() {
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

# keep_serving WHAT PID: says how to use it, and waits for that program to end.
keep_serving() {
  local widget
  node examples/giftgenius/widget/build.mjs "$folder"
  node "$folder/add-view.mjs"
  WEIR_KEY=$app_key PORT=0 start widget node "$folder/server.mjs"
  widget=$(await widget '^http://.*')
  say "$1. Ctrl-C stops it and erases its data."
  cat <<END
Widget   $widget
Console  $WEIR_URL/console#key=$WEIR_KEY
MCP      $WEIR_URL/mcp, with the header "Authorization: Bearer $("$weir" token --user demo --ttl 24h)"
Shell    export WEIR_URL=$WEIR_URL WEIR_KEY=$WEIR_KEY; $weir jobs
Store    $store_url
END
  wait "$2"
}
