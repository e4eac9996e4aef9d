#!/usr/bin/env bash
# Copies programs and modules into FOLDER/lib/dsverify with every library that they need, glibc too, and
# writes a launcher for each program in FOLDER/bin. The folder then runs on any Linux, from any place.
# usage: bundle.sh FOLDER PROGRAM_OR_MODULE...
set -euo pipefail

folder=$1
shift
lib=$folder/lib/dsverify
mkdir -p "$folder/bin" "$lib"

libraries=$(ldd "$@" | awk '$2 == "=>" { print $3 } $1 ~ /^\/.*ld-.*[^:]$/ { print $1 }' | sort -u)
if grep -qx not <<<"$libraries"; then
  ldd "$@" | grep 'not found' >&2
  exit 1
fi
xargs -d '\n' cp -L -t "$lib" <<<"$libraries"
# NVIDIA's driver needs these, and they have to be of the same glibc.
glibc=$(dirname "$(grep '/libc\.so' <<<"$libraries")")
cp -L "$glibc"/lib{dl.so.2,pthread.so.0,rt.so.1} "$lib"
loader=$(basename "$(grep -m 1 '/ld-' <<<"$libraries")")

for file in "$@"; do
  name=$(basename "$file")
  strip -o "$lib/$name" "$file"
  [[ $name != *.so ]] || continue
  # No LD_LIBRARY_PATH: the job that `dsverify run` starts would inherit it.
  cat >"$folder/bin/$name" <<LAUNCHER
#!/bin/sh
self=\$(readlink -f "\$0")
lib=\${self%/*/*}/lib/dsverify
exec "\$lib/$loader" --inhibit-rpath '' --library-path "\$lib" "\$lib/$name" "\$@"
LAUNCHER
  chmod +x "$folder/bin/$name"
done
