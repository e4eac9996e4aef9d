#!/usr/bin/env bash
# Builds the one wheel for Python 3.10 and later and glibc 2.17 and later into dist/, and prints its path.
set -euo pipefail
cd "$(dirname "$0")/../.."
exec 3>&1 >&2

tools/package/libraries.sh
# shellcheck source=tools/package/toolchain.sh
source tools/package/toolchain.sh

pythons=()
for version in 3.10 3.11 3.12; do
  from_conda_forge "python$version" "python=$version" pip
  pythons+=("$portable/python$version/bin/python")
done
tools=$portable/python3.12/bin
"$tools/pip" install --quiet --root-user-action=ignore 'auditwheel==6.*' 'nanobind==3.*' patchelf 'scikit-build-core==1.*'
PATH+=:$tools

# Everything but glibc, libavif and nvJPEG is linked in, and only what is used of it.
LDFLAGS+=" -Wl,--gc-sections"
CXXFLAGS+=" -include $PWD/tools/package/glibc-2.17.h"
rm -rf "$portable/wheel"
"$tools/pip" wheel . --no-deps --no-build-isolation --wheel-dir "$portable/wheel" \
  -C build-dir="$portable/build" -C wheel.py-api=cp310 -C cmake.define.DSVERIFY_NOTICES="$prefix/notices" \
  -C cmake.define.DSVERIFY_PYTHONS="$(IFS=';' && echo "${pythons[*]}")"

# It fails if anything needs a newer glibc than the tag says.
mkdir -p dist
rm -f dist/dsverify-*.whl
LD_LIBRARY_PATH=$portable/avif/lib auditwheel repair --plat manylinux_2_17_x86_64 --only-plat --wheel-dir dist "$portable"/wheel/*.whl
wheel=$(realpath dist/dsverify-*.whl)
(($(stat -c %s "$wheel") < 40000000)) || { echo "$wheel is over 40 MB."; exit 1; }
echo "$wheel" >&3
