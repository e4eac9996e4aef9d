#!/usr/bin/env bash
# Packs a finished build with all its libraries, for a cluster where you have no root, and prints the tarball's path.
# usage: [BUILD_DIR=build] tarball.sh
set -euo pipefail
shopt -s nullglob
here=$(dirname "$(realpath "$0")")
build=$(realpath "${BUILD_DIR:-$here/../../build}")
name=$("$build/dsverify" --version | tr ' ' -)-linux-$(uname -m)

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cmake --install "$build" --prefix "$stage/installed" >/dev/null
"$here/bundle.sh" "$stage/$name" "$build/dsverify" "$build"/dsverify-*.so
mv "$stage/installed/share" "$stage/$name"
tar -C "$stage" --owner=0 --group=0 -cf - "$name" | gzip -1 >"$build/$name.tar.gz"
echo "$build/$name.tar.gz"
