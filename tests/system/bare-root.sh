#!/usr/bin/env bash
# Installs a wheel in a root that has only Python, an old glibc and libgcc: no shell, no /proc and no other library.
# Needs root, and micromamba to fetch those two from conda-forge.
# usage: bare-root.sh WHEEL [GLIBC_VERSION]
set -euo pipefail
project=$(realpath "$(dirname "$0")/../..")
wheel=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root

micromamba create --quiet --yes -c conda-forge -p "$work/glibc" "sysroot_linux-64=${2:-2.17}"
micromamba create --quiet --yes -c conda-forge -p "$root/python" --relocate-prefix /python python=3.10 pip
mkdir -p "$root"/{lib64,etc,dev,tmp,source}
cp -a "$work"/glibc/x86_64-conda-linux-gnu/sysroot/lib64/{ld-*,lib{c,dl,m,pthread,resolv,rt,util,nss_files}[.-]*} "$root/lib64"
cp -L "$root/python/lib/libgcc_s.so.1" "$root/lib64"
mknod "$root/dev/null" c 1 3
mknod "$root/dev/urandom" c 1 9
echo '127.0.0.1 localhost' >"$root/etc/hosts"
cp "$wheel" "$root/tmp"
cp "$project/testdata/samples/still.webp" "$root/source"
"$project/tools/install-writers.sh"
"$project/build-writers/bin/python" - "$root/source" <<'PYTHON'
import pathlib, sys, pyarrow, pyarrow.parquet
source = pathlib.Path(sys.argv[1])
rows = [{"image": {"bytes": (source / "still.webp").read_bytes(), "path": "a.webp"}, "label": 0}] * 3
pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), source / "train.parquet")
PYTHON

inside() { env -i PATH=/python/bin HOME=/tmp "$(command -v chroot)" "$root" "$@"; }
inside python -m pip install --quiet --no-index --root-user-action=ignore "/tmp/$(basename "$wheel")"
inside python - <<'PYTHON'
import functools, http.server, os, subprocess, threading
import dsverify

dsverify.manifest("/source")
handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="/source")
handler.func.log_message = lambda *_: None
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
subprocess.run(["dsverify", "sync", f"http://localhost:{server.server_port}/", "/copy"], check=True)
report = dsverify.require("/copy", decode=True)
assert report.coverage["decoded"] == 4 and report["containers"][0]["format"] == "parquet", report
assert dsverify.open("/copy")["still.webp"].startswith(b"RIFF")
assert dsverify.run("/copy", ["python", "-c", "exit(7)"], watch=True, decode=True) == 7
print("The wheel works on", os.confstr("CS_GNU_LIBC_VERSION"))
PYTHON
