# shellcheck shell=bash

# Writes widget.html, server.mjs and add-view.mjs in build/giftgenius. It needs nothing from npm.
build_widget() {
  install_packages widget
  node examples/giftgenius/widget/build.mjs build/giftgenius
}
