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
# That machine may have an older glibc, so this one's goes along, with the parts that NVIDIA's driver needs.
mkdir -p "$folder"/{bin,lib}
files=("$build"/{dsverify,dsverify_gpu_tests,dsverify-cuda.so})
for file in "${files[@]}"; do strip -o "$folder/lib/${file##*/}" "$file"; done
needed=$(ldd "${files[@]}")
glibc=$(dirname "$(awk '$1 ~ /^libc\.so/ { print $3; exit }' <<<"$needed")")
awk '$2 == "=>" { print $3 }' <<<"$needed" | sort -u | xargs -d '\n' cp -L -t "$folder/lib"
cp -L "$glibc"/lib{dl.so.2,pthread.so.0,rt.so.1} "$folder/lib"
cp -L "$(awk '$1 ~ /^\/.*ld-/ { print $1; exit }' <<<"$needed")" "$folder/lib/loader"

tee "$folder"/bin/{dsverify,dsverify_gpu_tests} >/dev/null <<'SCRIPT'
#!/bin/sh
lib=$(cd "$(dirname "$0")/../lib" && pwd)
exec "$lib/loader" --library-path "$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$lib/${0##*/}" "$@"
SCRIPT
cat >"$folder/run.sh" <<'SCRIPT'
#!/bin/sh
# Without a usable GPU the tests fail here, and do not skip.
DSVERIFY_REQUIRE_GPU=1 exec "$(dirname "$0")/bin/dsverify_gpu_tests" "$@"
SCRIPT
chmod +x "$folder/run.sh" "$folder"/bin/*
du -sh "$folder"
