#!/usr/bin/env bash
# Packs a finished build with all its libraries, for a cluster where you have no root, into dist/, and prints its path.
# usage: [BUILD_DIR=build] tarball.sh
set -euo pipefail
shopt -s nullglob
here=$(dirname "$(realpath "$0")")
build=$(realpath "${BUILD_DIR:-$here/../../build}")
name=$("$build/dsverify" --version | tr ' ' -)-linux-$(uname -m)

dist=$(realpath "$here/../..")/dist
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cmake --install "$build" --prefix "$stage/installed" >/dev/null
"$here/bundle.sh" "$build" "$stage/$name" "$build/dsverify" "$build"/dsverify-*.so
cp -r "$stage/installed/share" "$stage/$name"
mkdir -p "$dist"
tar -C "$stage" --owner=0 --group=0 -cf - "$name" | gzip >"$dist/$name.tar.gz"
echo "$dist/$name.tar.gz"
