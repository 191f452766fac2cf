# shellcheck shell=bash
source scripts/lib/conda.sh
source scripts/lib/node.sh

# What the tests need from npm and conda-forge.
install_downloads() {
  install_npm_packages
  install_conda_environments
}

# All that the tests and lint need beyond what a build does.
install_for_all_checks() {
  install_packages unit test package lint widget
  install_downloads
}
