#!/usr/bin/env bash
# lint [MODULE...]             Check everything, or only C++ modules (rules, net…), cpp, js, shell or python
source scripts/lib/common.sh
source scripts/lib/conda.sh
source scripts/lib/node.sh
source scripts/lib/sources.sh

failures=()

# check NAME COMMAND...: a failure does not stop the checks after it.
check() {
  say "$1"
  "${@:2}" || failures+=("$1")
}

lint_js() {
  local config
  install_npm_packages
  check prettier format_web --check
  check eslint npx --no -- eslint --max-warnings 0 .
  for config in $(sources ':(glob)**/tsconfig.json'); do
    check "tsc $config" npx --no -- tsc --noEmit --project "$config"
  done
}

lint_shell() {
  local files
  mapfile -t files < <(sources dev .ci/run '*.sh')
  check shellcheck shellcheck --external-sources "${files[@]}"
}

# Debian's own Python is named because another on PATH would not see Debian's packages.
lint_python() {
  local files
  mapfile -t files < <(sources '*.py')
  ((${#files[@]})) || return 0
  check flake8 /usr/bin/python3 -m flake8 --max-line-length 110 --extend-ignore E203 "${files[@]}"
  mapfile -t files < <(sources 'sdk/python/*.py' 'examples/*.py' ':!examples/fastapi')
  check mypy /usr/bin/python3 -m mypy --strict "${files[@]}"
  install_conda_environments
  check "mypy, with FastAPI" env MYPYPATH=sdk/python build/conda/python-app/bin/python -m mypy --strict examples/fastapi
}

# lint_cpp [MODULE...]
lint_cpp() {
  install_node
  check clang-format format_cpp --dry-run --Werror
  cmake --preset asan -B build/lint -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON --log-level=WARNING >/dev/null
  check clang-tidy with_jemalloc nice node scripts/lib/clang-tidy.mjs build/lint "$@"
}

install_packages build unit lint

if (($# == 0)); then
  lint_js
  lint_shell
  lint_python
  lint_cpp
fi
modules=()
for name in "$@"; do
  case $name in
    cpp | js | shell | python) "lint_$name" ;;
    *) modules+=("$name") ;;
  esac
done
((${#modules[@]} == 0)) || lint_cpp "${modules[@]}"

if ((${#failures[@]})); then
  say "Failed: ${failures[*]}"
  exit 1
fi
