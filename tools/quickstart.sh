#!/usr/bin/env bash
# Builds dsverify, then shows it at work on a small database and on a copy that was cut short.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/install-packages.sh build
[[ -f build/build.ninja ]] || cmake -S . -B build -G Ninja -DDSVERIFY_TESTS=OFF
cmake --build build --target dsverify --parallel "$(nproc)"
PATH=$PWD/build:$PATH
tools=$PWD/tools

demo=$(mktemp -d)
trap 'rm -rf "$demo"' EXIT
cd "$demo"

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

"$tools/demo-database.sh" train_lmdb
show dsverify manifest train_lmdb
show dsverify check train_lmdb
show cp -r train_lmdb copy
show truncate --size 15MB copy/data.mdb
status=0
show dsverify check copy || status=$?
printf '\nThat exit code was %d, for "damaged". The command is build/dsverify.\n' "$status"
((status == 1))
