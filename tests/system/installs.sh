#!/usr/bin/env bash
# Installs dsverify in each way, and uses it from another folder. Needs a finished build; deb needs root,
# pip builds the last commit again, which takes minutes, and the tarball and the wheel need micromamba.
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

use_from_python() {
  "$1" - <<'PYTHON'
import sys, dsverify
assert dsverify.require("data", decode=True).coverage["decoded"] == 3
assert dsverify.open("data")["still.bmp"] == open("data/still.bmp", "rb").read()
assert dsverify.run("data", ["false"], watch=True, quiet=True) == 1
print("Python", sys.version.split()[0], "works.")
PYTHON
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
  tar -xf "$("$root/tools/package/tarball.sh")"
  mv dsverify-* unpacked
  use unpacked/bin/dsverify
  grep -q '^======== lmdb ' unpacked/share/doc/dsverify/THIRD-PARTY-NOTICES
  grep -q '^\.B \\-\\-watch' unpacked/share/man/man1/dsverify.1
}

# The wheel's libraries are built apart from those of the other tests, so those that depend on them run again.
install_wheel() {
  wheel=$("$root/tools/package/wheel.sh")
  python3 -m pip install --quiet --no-index --root-user-action=ignore --target target "$wheel"
  use target/bin/dsverify
  # The CUDA module has to load, whether or not there is a GPU.
  [[ -f target/dsverify/libnvjpeg.so.12 && $(target/bin/dsverify check --gpu data || true) != *"module could not be loaded"* ]]
  if readelf -d target/bin/dsverify target/dsverify/*.so* | grep -E 'PATH.*(\[|:)/'; then return 1; fi
  (cd "$root/tests/python" && PATH=$work/target/bin:$PATH PYTHONPATH=$work/target XDG_CACHE_HOME=$work/cache \
    /usr/bin/python3 -B -m unittest test_api test_decoders test_hub test_reader test_s3 test_sources test_watch)
  micromamba create --quiet --yes --override-channels -c conda-forge -p "$work/newest" python
  for python in "$root"/build-portable/python3.*/bin/python "$work/newest/bin/python"; do
    "$python" -m venv --clear with-wheel
    with-wheel/bin/pip install --quiet --no-index "$wheel"
    use with-wheel/bin/dsverify
    use_from_python with-wheel/bin/python
  done
}

install_pip() {
  python3 -m venv environment
  environment/bin/pip wheel --quiet --wheel-dir wheels "git+file://$root"
  environment/bin/pip install --quiet wheels/dsverify-*.whl
  use environment/bin/dsverify
  use_from_python environment/bin/python
}

(($#)) || set -- cmake deb tarball wheel pip
for way in "$@"; do
  "install_$way"
  echo "$way works."
done
