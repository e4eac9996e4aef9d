#!/usr/bin/env bash
# Builds a wheel that carries every library, glibc too, into dist/, and prints its path.
# usage: [BUILD_DIR=build] wheel.sh
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/../.."
build=${BUILD_DIR:-build}

tools/install-packages.sh build package >&2
[[ -f $build/build.ninja ]] || cmake -S . -B "$build" -G Ninja -DDSVERIFY_TESTS=OFF >&2
cmake --build "$build" --target dsverify --parallel "$(nproc)" >&2
version=$("$build/dsverify" --version | cut -d ' ' -f 2)
field() { sed -n "s/^$1 = \"\(.*\)\"/\1/p" pyproject.toml; }

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
data=$stage/dsverify-$version.data info=$stage/dsverify-$version.dist-info
tools/package/bundle.sh "$build" "$data/data" "$build/dsverify" "$build"/dsverify-*.so
mv "$data/data/bin" "$data/scripts"
mkdir "$info" "$stage/dsverify"
mv "$data/data/share/doc/dsverify" "$info/licenses"
cp tools/python/dsverify/{*.py,py.typed} "$stage/dsverify"

cat - README.md >"$info/METADATA" <<METADATA
Metadata-Version: 2.4
Name: dsverify
Version: $version
Summary: $(field description)
Requires-Python: $(field requires-python)
License-File: LICENSE
License-File: THIRD-PARTY-NOTICES
Description-Content-Type: text/markdown

METADATA
# It uses no library of the system, so the tag is that of the oldest glibc on which it is tested.
cat >"$info/WHEEL" <<WHEEL
Wheel-Version: 1.0
Generator: tools/package/wheel.sh
Root-Is-Purelib: false
Tag: py3-none-manylinux_2_17_$(uname -m)
Tag: py3-none-manylinux2014_$(uname -m)
WHEEL
mkdir -p dist
rm -f dist/dsverify-"$version"-*.whl
/usr/bin/python3 -m wheel pack --dest-dir dist "$stage" >&2
wheel=$(realpath dist/dsverify-"$version"-*.whl)
(($(stat -c %s "$wheel") < 100000000)) || { echo "$wheel is over the 100 MB that PyPI takes." >&2; exit 1; }
echo "$wheel"
