# Source this to build against build-portable/ and nothing of the machine's own.
# shellcheck shell=bash

portable=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")/build-portable
prefix=$portable/prefix
export CC=$portable/compiler/bin/x86_64-conda-linux-gnu-gcc
export CXX=$portable/compiler/bin/x86_64-conda-linux-gnu-g++
export CUDACXX=$portable/cuda/bin/nvcc CUDAHOSTCXX=$CXX
export CFLAGS="-O2 -fPIC -ffunction-sections -fdata-sections -fstack-protector-strong -pthread -isystem$prefix/include"
export CXXFLAGS=$CFLAGS
export LDFLAGS="-L$prefix/lib -pthread -static-libstdc++ -Wl,-z,noexecstack,-z,relro"
export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
export CMAKE_TOOLCHAIN_FILE=$portable/../tools/package/toolchain.cmake

# usage: from_conda_forge FOLDER PACKAGE...
from_conda_forge() {
  [[ ! -f $portable/$1/complete ]] || return 0
  rm -rf "${portable:?}/$1"
  micromamba create --quiet --yes --override-channels -c conda-forge -p "$portable/$1" "${@:2}"
  touch "$portable/$1/complete"
}
