#!/usr/bin/env bash
# Packs the command, the CUDA module, the GPU tests and their libraries into one folder.
# Copy it to a machine whose driver supports the major version of CUDA that built it, and run its run.sh.
# usage: [BUILD_DIR=build] gpu-selftest.sh [FOLDER]
set -euo pipefail
root=$(dirname "$(realpath "$0")")/..
build=${BUILD_DIR:-$root/build}
folder=${1:-$build/gpu-selftest}

if [[ ! -f $build/dsverify-cuda.so ]]; then
  echo "$build has no CUDA module: run tools/test.sh where nvcc is installed." >&2
  exit 1
fi
"$root/tools/package/bundle.sh" "$build" "$folder" "$build"/{dsverify,dsverify_gpu_tests,dsverify-cuda.so}
cat >"$folder/run.sh" <<'SCRIPT'
#!/bin/sh
# Without a usable GPU the tests fail here, and do not skip.
DSVERIFY_REQUIRE_GPU=1 exec "$(dirname "$0")/bin/dsverify_gpu_tests" "$@"
SCRIPT
chmod +x "$folder/run.sh"
du -sh "$folder"
