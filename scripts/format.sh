#!/usr/bin/env bash
# format                       Format all C++, JavaScript and TypeScript
source scripts/lib/common.sh
source scripts/lib/node.sh
source scripts/lib/sources.sh

install_packages lint
install_npm_packages
format_cpp -i
format_web --write
