# shellcheck shell=bash

cpp_sources=('*.cpp' '*.hpp')
web_sources=('*.js' '*.mjs' '*.ts' '*.tsx')

# sources PATTERN...: the project's files that match, committed or not.
sources() {
  local file
  git ls-files --cached --others --exclude-standard --deduplicate -- "$@" | while read -r file; do
    [[ ! -f $file ]] || echo "$file"
  done
}

# format_cpp ARGUMENT...: runs clang-format on all C++.
format_cpp() { sources "${cpp_sources[@]}" | xargs -rd '\n' clang-format-19 "$@"; }

# format_web ARGUMENT...: runs Prettier on all JavaScript and TypeScript, and on the OpenAPI file.
format_web() { sources "${web_sources[@]}" docs/openapi.json | xargs -rd '\n' npx --no -- prettier --log-level warn "$@"; }
