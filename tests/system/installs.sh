#!/usr/bin/env bash
# Installs dsverify in each way, and uses it from another folder. Needs a finished build; deb needs root,
# and pip builds the last commit again, which takes minutes.
# usage: [BUILD_DIR=build] installs.sh [cmake|deb|tarball|wheel|pip]...
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
build=$(realpath "${BUILD_DIR:-$root/build}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# The WebP needs the module of codecs, and the BMP that of OpenCV.
use() {
  rm -rf data && mkdir data && cp "$root"/testdata/samples/still.{jpg,webp,bmp} "$root/testdata/formats/v1-64le.mdb" data
  "$@" manifest --quiet data
  "$@" check --quiet data
  "$@" check --decode data | grep ' 3 decoded'
}

install_cmake() {
  cmake --install "$build" --prefix first >/dev/null
  mv first moved
  use moved/bin/dsverify
  grep -q '^\.B \\-\\-no\\-cache' moved/share/man/man1/dsverify.1
  bash -c '. moved/share/bash-completion/completions/dsverify; COMP_WORDS=(dsverify check --dec) COMP_CWORD=2
           _dsverify moved/bin/dsverify; [[ ${COMPREPLY[*]} == --decode ]]'

  mkdir user
  printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(user C CXX)' 'find_package(dsverify 0.1 REQUIRED)' \
    'add_executable(user user.cpp)' 'target_link_libraries(user dsverify::dsverify)' >user/CMakeLists.txt
  printf '%s\n' '#include <dsverify/dsverify.hpp>' \
    'int main() { return dsverify::check("data").verdict == dsverify::Verdict::kOk ? 0 : 1; }' >user/user.cpp
  cmake -S user -B user/build -G Ninja -DCMAKE_PREFIX_PATH="$work/moved" >/dev/null
  cmake --build user/build >/dev/null
  user/build/user
}

install_deb() {
  cpack --config "$build/CPackConfig.cmake" -B deb >/dev/null
  dpkg --install deb/dsverify_*.deb >/dev/null
  use /usr/bin/dsverify
  dpkg --remove dsverify >/dev/null
}

install_tarball() {
  tar -xf "$(BUILD_DIR=$build "$root/tools/package/tarball.sh")"
  mv dsverify-* unpacked
  use unpacked/bin/dsverify
  grep -q '^======== liblmdb0' unpacked/share/doc/dsverify/THIRD-PARTY-NOTICES
  # No library comes from the system, and a driver would still be looked for where the user says.
  LD_LIBRARY_PATH=/driver LD_DEBUG=libs LD_DEBUG_OUTPUT=loaded unpacked/bin/dsverify check --quiet --decode data
  grep -q 'search path=.*:/driver' loaded.*
  if grep 'calling init: /\(usr/\)\?lib' loaded.*; then return 1; fi
}

install_wheel() {
  python3 -m venv with-wheel
  wheel=$(BUILD_DIR=$build "$root/tools/package/wheel.sh")
  with-wheel/bin/pip install --quiet --no-index --target target "$wheel"
  use target/bin/dsverify
  PYTHONPATH=target python3 -c 'import dsverify; dsverify.require("data")'
  with-wheel/bin/pip install --quiet --no-index "$wheel"
  use with-wheel/bin/dsverify
  with-wheel/bin/python -c 'import dsverify; assert dsverify.require("data", decode=True).coverage["decoded"] == 3'
}

install_pip() {
  python3 -m venv environment
  environment/bin/pip wheel --quiet --wheel-dir wheels "git+file://$root"
  environment/bin/pip install --quiet wheels/dsverify-*.whl
  use environment/bin/dsverify
  environment/bin/python -c 'import dsverify; assert dsverify.require("data", decode=True).coverage["decoded"] == 3'
}

(($#)) || set -- cmake deb tarball wheel pip
for way in "$@"; do
  "install_$way"
  echo "$way works."
done
