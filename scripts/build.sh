#!/usr/bin/env bash
# build [PRESET [TARGET...]]   Build build/release/weir, or a preset: debug, asan, tsan
source scripts/lib/common.sh

preset=${1:-release}
if [[ $preset == release ]]; then install_packages build; else install_packages build unit; fi
build "$preset" "${@:2}"
