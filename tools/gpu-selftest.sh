#!/usr/bin/env bash
# Packs the command, the CUDA module, the GPU tests and their libraries into one folder.
# Copy it to a machine whose driver supports the major version of CUDA that built the module, and run its run.sh.
# To try the wheel's module, set CUDA_MODULE to the dsverify-cuda.so of an installed wheel.
# usage: [BUILD_DIR=build] [CUDA_MODULE=FILE] gpu-selftest.sh [FOLDER]
set -euo pipefail
root=$(dirname "$(realpath "$0")")/..
build=${BUILD_DIR:-$root/build}
folder=${1:-$build/gpu-selftest}
module=${CUDA_MODULE:-$build/dsverify-cuda.so}

if [[ ! -f $module ]]; then
  echo "There is no $module: run tools/test.sh where nvcc is installed." >&2
  exit 1
fi
# That machine may have an older glibc, so this one's goes along, with the parts that NVIDIA's driver needs.
mkdir -p "$folder"/{bin,lib,images}
files=("$build"/{dsverify,dsverify_gpu_tests} "$module")
for file in "${files[@]}"; do strip -o "$folder/lib/${file##*/}" "$file"; done
needed=$(ldd "${files[@]}")
glibc=$(dirname "$(awk '$1 ~ /^libc\.so/ { print $3; exit }' <<<"$needed")")
awk '$2 == "=>" { print $3 }' <<<"$needed" | sort -u | xargs -d '\n' cp -L -t "$folder/lib"
cp -L "$glibc"/lib{dl.so.2,pthread.so.0,rt.so.1} "$folder/lib"
cp -L "$(awk '$1 ~ /^\/.*ld-/ { print $1; exit }' <<<"$needed")" "$folder/lib/loader"

cp "$root/tools/benchmark/gpu_rates.py" "$folder"
PYTHONPATH=$root/tools/benchmark /usr/bin/python3 -B - "$folder/images" <<'PYTHON'
import sys, pictures
for seed in range(32):
    pictures.texture(seed, (500, 375)).save(f"{sys.argv[1]}/{seed}.jpg", quality=90)
PYTHON

tee "$folder"/bin/{dsverify,dsverify_gpu_tests} >/dev/null <<'SCRIPT'
#!/bin/sh
lib=$(cd "$(dirname "$0")/../lib" && pwd)
exec "$lib/loader" --library-path "$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$lib/${0##*/}" "$@"
SCRIPT
cat >"$folder/run.sh" <<'SCRIPT'
#!/bin/sh
here=$(dirname "$0")
# Without a usable GPU the tests fail here, and do not skip.
DSVERIFY_REQUIRE_GPU=1 "$here/bin/dsverify_gpu_tests" "$@"
status=$?
# The rates for the CPU are of use even if the GPU has failed.
if command -v python3 >/dev/null; then
  python3 "$here/gpu_rates.py" "$here/bin/dsverify" "$here/images" || status=1
else
  echo "No rates were measured, since this machine has no python3."
fi
exit "$status"
SCRIPT
chmod +x "$folder/run.sh" "$folder"/bin/*
du -sh "$folder"
