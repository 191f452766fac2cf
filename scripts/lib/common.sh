# shellcheck shell=bash
set -euo pipefail

# Lets checkouts in different folders share compiled files.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
# Lets ccache keep what uses precompiled headers, and spares it a run of the preprocessor for each file.
export CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1
# Where scripts/lib/node.sh puts a Node, if the machine's own is too old.
PATH=$PWD/build/node/bin:$PATH

say() { printf '\n== %s\n' "$*" >&2; }

# install_packages LIST...: installs what is missing of the Debian packages in scripts/packages/LIST.txt.
install_packages() {
  local list package missing=() as_root=()
  for list in "$@"; do
    while read -r package; do
      [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done < <(grep -vE '^(#|$)' "scripts/packages/$list.txt")
  done
  ((${#missing[@]})) || return 0
  [[ -z ${WEIR_DEV_NO_INSTALL:-} ]] || return 0

  ((EUID == 0)) || as_root=(sudo)
  say "Installing ${missing[*]}"
  if command -v apt-get >/dev/null && "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"; then
    return 0
  fi
  cat >&2 <<END
Could not install these Debian 12 packages. As root, run:

  apt-get install --no-install-recommends ${missing[*]}

On another system, install their equivalents and set WEIR_DEV_NO_INSTALL=1.
END
  return 1
}

# configure PRESET
configure() {
  command -v npm >/dev/null || install_packages node
  [[ -f build/$1/build.ninja ]] || cmake --preset "$1" --log-level=WARNING
}

# with_jemalloc COMMAND...: clang takes a tenth less time with it, on huge pages.
with_jemalloc() { LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=thp:always "$@"; }

# build PRESET [TARGET...]
build() {
  configure "$1"
  with_jemalloc ninja -C "build/$1" -j "${WEIR_DEV_JOBS:-$(nproc)}" "${@:2}"
}
