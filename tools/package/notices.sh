#!/usr/bin/env bash
# Prints the notices of these shared libraries, and of the libraries that are compiled into dsverify.
# It fails if one of them has none. It needs Debian or Ubuntu.
# usage: notices.sh LIBRARY...
set -euo pipefail
shopt -s nullglob

packages=(libcli11-dev libflatbuffers-dev libmsgpack-cxx-dev libprotozero-dev nlohmann-json3-dev rapidjson-dev)
others=()
for library in "$@"; do
  real=$(realpath "$library")
  # dpkg may know it by its place from before /usr was merged.
  if owner=$(dpkg-query --search "$real" 2>/dev/null || dpkg-query --search "${real#/usr}" 2>/dev/null); then
    packages+=("${owner%%:*}")
    continue
  fi
  # NVIDIA's, from its Python package or its toolkit. The same terms cover the CUDA runtime in the CUDA module.
  terms=("${real%/nvidia/*}"/nvidia_nvjpeg*.dist-info/{licenses/,}[L]icense.txt "${real%/targets/*}"/[E]ULA.txt)
  if [[ $real != */libnvjpeg.so* ]] || ((${#terms[@]} == 0)); then
    echo "There is no notice for $real." >&2
    exit 1
  fi
  others+=("${terms[0]}")
done

section() { printf '\n\n======== %s\n\n' "$1"; cat "$2"; }

echo "dsverify is under the MIT licence. This bundle also carries the software below, unchanged, under its own terms."
echo "Each is from $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release), where 'apt-get source NAME=VERSION' gets its source."
for package in $(printf '%s\n' "${packages[@]}" | sort -u); do
  section "$package, built from $(dpkg-query -W -f '${source:Package}=${source:Version}\n' "$package" | head -n 1)" \
    "/usr/share/doc/$package/copyright"
done
for terms_file in "${others[@]}"; do section "NVIDIA nvJPEG and the CUDA runtime" "$terms_file"; done
for text in /usr/share/common-licenses/*; do [[ -L $text ]] || section "$text" "$text"; done
