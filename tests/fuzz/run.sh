#!/usr/bin/env bash
# Fuzzes each parser under ASan and UBSan, for SECONDS of CPU time. Findings are left in build-fuzz/; once one is
# mended, put it in testdata/fuzz/TARGET/refused/, where the tests replay it.
# usage: run.sh [SECONDS] [TARGET]...
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(ls testdata/fuzz)

tools/install-packages.sh build test fuzz
CC=clang-14 CXX=clang++-14 cmake -S . -B build-fuzz -G Ninja -DDSVERIFY_CUDA=OFF -DCMAKE_BUILD_TYPE=Debug \
  -DCMAKE_CXX_FLAGS_DEBUG="-O1 -gline-tables-only -fsanitize-ignorelist=$PWD/tests/fuzz/ignored.txt" \
  -DDSVERIFY_SANITIZE=address,undefined,fuzzer-no-link
cmake --build build-fuzz --target dsverify_fuzzer --parallel "$(nproc)"

fuzz() {
  local target=$1 seconds=$2
  mkdir -p "build-fuzz/corpus-$target"
  ulimit -S -c 0 -t "$seconds"
  # A zstd frame may reserve a window of 2 GiB, which is just over libFuzzer's own limit.
  DSVERIFY_FUZZ_TARGET=$target build-fuzz/dsverify_fuzzer -timeout=20 -malloc_limit_mb=2100 \
    -artifact_prefix="build-fuzz/$target-" "build-fuzz/corpus-$target" "testdata/fuzz/$target" 2>"build-fuzz/$target.log"
  local status=$?
  echo "$target: $(tail -n 1 "build-fuzz/$target.log")"
  # Only a fuzzer that used up its time has found nothing.
  [[ $(kill -l "$status") == XCPU ]]
}
export -f fuzz
printf '%s\n' "${targets[@]}" | xargs -P "$(nproc)" -I{} bash -c "fuzz {} $seconds 2>/dev/null"
