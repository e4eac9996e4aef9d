#!/usr/bin/env bash
# Installs missing packages, builds, and runs the tests.
# usage: [BUILD_DIR=build] [GTEST_FILTER=PATTERNS] [SKIP_TESTS=REGEX] test.sh [CMAKE_OPTION]...
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD_DIR:-build}

tools/install-packages.sh build test
tools/install-writers.sh
tools/install-nvjpeg.sh || echo "nvJPEG could not be installed, so --gpu will not be built." >&2
cmake -S . -B "$build" -G Ninja -DDSVERIFY_TESTS=ON -DDSVERIFY_PYTHONS="$PWD/build-writers/bin/python;/usr/bin/python3" "$@"
cmake --build "$build" --parallel "$(nproc)"
# Many tests wait for a server or a lock.
ctest --test-dir "$build" --parallel $(($(nproc) + 2)) --verbose ${SKIP_TESTS:+--exclude-regex "$SKIP_TESTS"}
