#!/usr/bin/env bash
# Copies programs and modules of a finished build into FOLDER/libexec/dsverify with every library that they need, glibc
# too, and puts a launcher for each program in FOLDER/bin. The folder then runs on any Linux, from any place.
# usage: bundle.sh BUILD FOLDER PROGRAM_OR_MODULE...
set -euo pipefail
here=$(dirname "$(realpath "$0")")

build=$1 folder=$2
shift 2
# Not lib/, which `pip install --target` leaves out.
lib=$folder/libexec/dsverify
mkdir -p "$folder/bin" "$lib" "$folder/share/doc/dsverify"
cmake --build "$build" --target launcher >&2

libraries=$(ldd "$@" | awk '$2 == "=>" { print $3 }' | sort -u)
if grep -qx not <<<"$libraries"; then
  ldd "$@" | grep 'not found' >&2
  exit 1
fi
xargs -d '\n' cp -L -t "$lib" <<<"$libraries"
# NVIDIA's driver needs these, and they have to be of the same glibc.
glibc=$(dirname "$(grep '/libc\.so' <<<"$libraries")")
cp -L "$glibc"/lib{dl.so.2,pthread.so.0,rt.so.1} "$lib"
loader=$(ldd "$1" | awk '$1 ~ /^\/.*ld-/ { print $1 }')

for file in "$@"; do
  name=$(basename "$file")
  if [[ $name == *.so ]]; then
    strip -o "$lib/$name" "$file"
    continue
  fi
  strip -o "$lib/$name.program" "$file"
  cp -L "$loader" "$lib/$name"
  strip -o "$folder/bin/$name" "$build/launcher"
done
cp "$here/../../LICENSE" "$folder/share/doc/dsverify"
xargs -d '\n' "$here/notices.sh" <<<"$libraries" >"$folder/share/doc/dsverify/THIRD-PARTY-NOTICES"
