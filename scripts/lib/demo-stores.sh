# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # scripts/lib/demo.sh has the other ends of these variables.
# The stores of ./dev demo and ./dev fleet. Each start_STORE sets store_url.

# For programs that cannot bind port 0.
free_port() { node -e 'import("./tests/support/net.mjs").then(async (net) => console.log(String(await net.freePort())))'; }

start_sqlite() { store_url=sqlite:$folder/weir.db; }

start_redis() {
  local port
  install_packages redis
  say "Starting Redis"
  port=$(free_port)
  start redis redis-server --bind 127.0.0.1 --port "$port" --dir "$folder" --save '' \
    --appendonly yes --appendfsync always
  await redis 'Ready to accept connections' >/dev/null
  store_url=redis://127.0.0.1:$port
}

# It listens only on a socket in a private folder, so it needs no port and no password.
start_postgres() {
  local programs as_server=(env --chdir=/)
  install_packages postgres
  say "Starting PostgreSQL"
  programs=$(pg_config --bindir)
  postgres_home=$(mktemp -d -t weir-postgres-XXXXXX)
  if ((EUID == 0)); then # PostgreSQL refuses to run as root.
    chown 65534:65534 "$postgres_home"
    as_server+=(setpriv --reuid=65534 --regid=65534 --clear-groups)
  fi
  "${as_server[@]}" "$programs/initdb" --username=weir --auth=trust --encoding=UTF8 --no-locale --no-sync \
    "$postgres_home/data" >/dev/null
  start postgres "${as_server[@]}" "$programs/postgres" -D "$postgres_home/data" -k "$postgres_home" -c listen_addresses=
  postgres_pid=${pids[-1]}
  await postgres 'ready to accept connections' >/dev/null
  store_url="postgres:///postgres?user=weir&host=$postgres_home"
}

# SIGKILL would leave its shared memory behind.
stop_postgres() {
  if [[ -n ${postgres_pid:-} ]] && kill -QUIT "$postgres_pid"; then wait "$postgres_pid" || true; fi
  [[ -z ${postgres_home:-} ]] || rm -rf "$postgres_home"
}
