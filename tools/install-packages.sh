#!/usr/bin/env bash
# Installs whichever Debian or Ubuntu packages are missing.
# usage: install-packages.sh [build|test|python|lint|package|fuzz|benchmark|servers|slurm]...
set -euo pipefail

declare -A groups=(
  [build]="g++ cmake ninja-build pkg-config libcli11-dev libfmt-dev liblmdb-dev libssl-dev libtbb-dev
           libutf8proc-dev libxxhash-dev libzstd-dev nlohmann-json3-dev lmdb-utils
           libjpeg-dev libpng-dev libopencv-imgcodecs-dev libmsgpack-cxx-dev libprotozero-dev
           libopenjp2-7-dev libtiff-dev libwebp-dev zlib1g-dev
           flatbuffers-compiler libflatbuffers-dev libbrotli-dev libisal-dev liblz4-dev libsnappy-dev
           libavif-dev libblosc-dev libbz2-dev libhdf5-dev libheif-dev libjxl-dev liblzma-dev libopenexr-dev
           libcurl4-openssl-dev libexpat1-dev libyaml-cpp-dev rapidjson-dev python3-dev"
  [test]="libgtest-dev libgmock-dev libsimde-dev libarchive-dev openssh-client rsync chromium-driver
          python3-botocore python3-lmdb python3-numpy python3-pil python3-selenium python3-torch python3-torchvision
          python3-yaml"
  [python]="python3-pip python3-venv"
  [lint]="clang-format-14 clang-tidy-14 shellcheck git"
  [package]="autoconf automake autopoint dpkg-dev file libtool make nasm python3-venv"
  [fuzz]="clang-14 libclang-rt-14-dev"
  [benchmark]="b3sum ffmpeg hashdeep jpeginfo openssl pngcheck time xxhash"
  [servers]="nginx-light openssh-server openssl"
  [slurm]="munge slurm-wlm"
)

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian or Ubuntu: install the packages that docs/building.md lists." >&2
  exit 0
fi

missing=()
for group in "$@"; do
  for package in ${groups[$group]:?is not a group of packages}; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
done
((${#missing[@]})) || exit 0

echo "Installing: ${missing[*]}"
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
