#!/usr/bin/env bash
# Packs the wheel's command and modules with the manual, for a machine that has no Python 3.10, into dist/, and
# prints its path.
set -euo pipefail
cd "$(dirname "$0")/../.."

wheel=$(tools/package/wheel.sh)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
build-portable/python3.12/bin/pip install --quiet --root-user-action=ignore --no-index --target "$stage/wheel" "$wheel" >&2
name=$("$stage/wheel/bin/dsverify" --version | tr ' ' -)-linux-$(uname -m)

top=$stage/$name
cmake --install build-portable/build --component manual --prefix "$top" >&2
install -D -t "$top/bin" "$stage/wheel/bin/dsverify"
find "$stage/wheel/dsverify" \( -name '*.so*' -o -name dsverify-hdf5 \) ! -name '_native.*' ! -name '*-python.so' -exec install -D -t "$top/lib/dsverify" {} +
cp -r "$stage/wheel/dsverify.libs" "$top/lib"
cp "$stage"/wheel/dsverify-*.dist-info/licenses/THIRD-PARTY-NOTICES "$top/share/doc/dsverify"
tar -C "$stage" --owner=0 --group=0 -czf "dist/$name.tar.gz" "$name"
realpath "dist/$name.tar.gz"
