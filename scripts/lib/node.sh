# shellcheck shell=bash

# Checks for Node 20, and installs the npm packages unless they are newer than the lock file.
install_npm_packages() {
  if ! node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
                process.exit(major > 20 || (major === 20 && minor >= 19) ? 0 : 1)' 2>/dev/null; then
    echo "The black-box tests and lint need Node 20.19 or later with npm (found: $(node --version 2>/dev/null || echo none))." >&2
    echo "Debian 12 has only Node 18; see https://nodejs.org/en/download. ./dev test unit runs without Node." >&2
    return 1
  fi
  [[ -z ${WEIR_DEV_NO_INSTALL:-} ]] || return 0
  local folder
  for folder in . web/console; do
    [[ ! $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ]] || continue
    say "Installing the npm packages of $folder"
    npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund
  done
}
