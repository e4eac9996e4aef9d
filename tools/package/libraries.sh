#!/usr/bin/env bash
# Makes build-portable/: a compiler for glibc 2.17, and each library that dsverify uses as a static one built with it.
# The sources are Debian's, so the wheel has the versions that the tests run on. OpenSSL, libavif and CUDA come from conda-forge.
# It needs Debian 12 and micromamba, and does only the steps that are not done yet.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools/install-packages.sh build package
command -v micromamba >/dev/null || { echo "This needs micromamba: see docs/installing.md." >&2; exit 1; }
# shellcheck source=tools/package/toolchain.sh
source tools/package/toolchain.sh

from_conda_forge compiler gxx_impl_linux-64=12 sysroot_linux-64=2.17
# No path of this machine may stay in what is shipped, since someone could fill it on another. The compiler would
# have programs look for libraries in its own folder, and OpenSSL for its configuration.
sed -i 's#%{!static:-rpath [^}]*}##' "$portable"/compiler/lib/gcc/*/*/specs
from_conda_forge openssl --relocate-prefix /etc/dsverify libopenssl-static=3.5
CONDA_OVERRIDE_GLIBC=2.17 from_conda_forge avif libavif=0.11.1
# CUDA 13 would need driver 580, and has no code for a V100. This serves every driver from 525 on.
from_conda_forge cuda cuda-version=12.9 cuda-nvcc-impl cuda-cudart-static libnvjpeg-dev

# apt is given lists of its own, so the machine's settings stay as they are.
mkdir -p "$portable"/apt/{sources,lists/partial} "$portable/sources" "$prefix"/{include,lib/pkgconfig,notices}
apt=(apt-get -qq -o "Dir::Etc::SourceList=$portable/apt/sources.list" -o "Dir::Etc::SourceParts=$portable/apt/sources"
  -o "Dir::State::Lists=$portable/apt/lists" -o "Dir::Cache=$portable/apt" -o "APT::Sandbox::User=$(id -un)")
# shellcheck disable=SC2016  # apt expands these.
apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
  grep -E ' bookworm main$' | sort -u >"$portable/apt/sources.list"
"${apt[@]}" update

# usage: library SOURCE_PACKAGE RECIPE [ARGUMENT]...
library() {
  name=$1 folder=$portable/sources/$1
  [[ ! -f $prefix/notices/$name ]] || return 0
  echo "Building $name"
  rm -rf "$folder" && mkdir "$folder"
  trap 'tail -n 30 "$folder/log" >&2' EXIT
  (
    cd "$folder"
    "${apt[@]}" source --only-source "$name"
    cd ./*/
    ("${@:2}")
    { echo "======== $name $(dpkg-parsechangelog -S Version)"; echo; cat debian/copyright; } >"$prefix/notices/$name"
  ) >"$folder/log" 2>&1
  trap - EXIT
  rm -rf "$folder"
}

# usage: with_cmake FOLDER [VARIABLE=VALUE]...
with_cmake() {
  local settings=(CMAKE_BUILD_TYPE=Release BUILD_SHARED_LIBS=OFF BUILD_TESTING=OFF "CMAKE_INSTALL_PREFIX=$prefix"
    "CMAKE_INSTALL_LIBDIR=$prefix/lib" "${@:2}")
  cmake -S "$1" -B built -G Ninja "${settings[@]/#/-D}"
  cmake --build built --target install
}

# For a library of a few C files.
# usage: by_hand NAME FOLDER 'SOURCE...' HEADER...
by_hand() {
  cd "$2"
  # shellcheck disable=SC2086  # These are lists of words.
  "$CC" $CFLAGS -O3 -c $3
  ar rcs "$prefix/lib/lib$1.a" ./*.o
  cp "${@:4}" "$prefix/include"
  describe "$1" "-l$1"
}

# For pkg-config, under each name that it may be asked for by.
# usage: describe NAME 'LIBRARY...'
describe() {
  printf '%s\n' "Name: $1" "Description: $1" 'Version: 0' "Libs: -L$prefix/lib $2" "Cflags: -I$prefix/include" |
    tee "$prefix/lib/pkgconfig/"{"$1","lib$1","$1lib"}.pc
}

# Only the decoder is built, which takes a third of the time.
jpeg_xl_decoder() {
  cmake -S . -B built -G Ninja -DCMAKE_BUILD_TYPE=Release -D{BUILD_SHARED_LIBS,BUILD_TESTING}=OFF \
    -DJPEGXL_FORCE_SYSTEM_{BROTLI,HWY,LCMS2}=ON \
    -DJPEGXL_ENABLE_{TOOLS,DOXYGEN,MANPAGES,BENCHMARK,EXAMPLES,JNI,SJPEG,OPENEXR,SKCMS,TCMALLOC}=OFF
  cmake --build built --target jxl_dec-static
  cp built/lib/libjxl_dec.a "$prefix/lib"
  cp -r {.,built}/lib/include/jxl "$prefix/include"
  describe jxl '-ljxl_dec -lhwy -lbrotlidec -lbrotlicommon'
}

# usage: with_configure FOLDER [OPTION]...
with_configure() {
  cd "$1"
  autoreconf --install --force
  ./configure --prefix="$prefix" --disable-shared --with-pic "${@:2}"
  make -j"$(nproc)" install
}

cp -pr "$portable"/openssl/include/openssl "$prefix/include"
cp -p "$portable"/openssl/lib/lib{crypto,ssl}.a "$prefix/lib"
{ echo "======== openssl $(sed -n 's/^Version: //p' "$portable/openssl/lib/pkgconfig/openssl.pc")"; cat /usr/share/common-licenses/Apache-2.0; } >"$prefix/notices/openssl"

library zlib by_hand z . '-DHAVE_UNISTD_H *.c' zlib.h zconf.h
library brotli with_cmake . BROTLI_DISABLE_TESTS=ON
# It has no way to build only the static library.
rm -f "$prefix"/lib/libbrotli*.so*
for archive in "$prefix"/lib/libbrotli*-static.a; do cp -p "$archive" "${archive/-static/}"; done
library bzip2 by_hand bz2 . 'blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c' bzlib.h
library expat with_configure expat --without-{xmlwf,examples,tests,docbook}
library fmtlib with_cmake . FMT_{TEST,DOC}=OFF
library libisal with_configure .
library libjpeg-turbo with_cmake . ENABLE_SHARED=OFF WITH_TURBOJPEG=OFF REQUIRE_SIMD=ON
library libpng1.6 with_cmake . PNG_{SHARED,TESTS,EXECUTABLES}=OFF
library libzstd with_cmake build/cmake ZSTD_BUILD_{SHARED,PROGRAMS,TESTS}=OFF
library lmdb by_hand lmdb libraries/liblmdb 'mdb.c midl.c' lmdb.h
# It has a copy of xxHash, whose names would clash with the real one's.
CFLAGS+=" -DXXH_NAMESPACE=LZ4_" library lz4 with_cmake build/cmake LZ4_BUILD_{CLI,LEGACY_LZ4C}=OFF
library onetbb with_cmake . TBB_{TEST,STRICT}=OFF TBBMALLOC_BUILD=OFF TBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON
library snappy with_cmake . SNAPPY_BUILD_{TESTS,BENCHMARKS}=OFF BUILD_SHARED_LIBS=ON
rm -f "$prefix"/lib/libsnappy.so*
library utf8proc by_hand utf8proc . utf8proc.c utf8proc.h
library xxhash by_hand xxhash . 'xxhash.c xxh_x86dispatch.c' xxhash.h xxh_x86dispatch.h
library xz-utils with_configure . --disable-{xz,xzdec,lzmadec,lzmainfo,scripts,doc,nls}
library yaml-cpp with_cmake . YAML_CPP_BUILD_{TESTS,TOOLS}=OFF
library c-blosc with_cmake . BUILD_{SHARED,TESTS,FUZZERS,BENCHMARKS}=OFF DEACTIVATE_SNAPPY=OFF PREFER_EXTERNAL_{LZ4,ZLIB,ZSTD}=ON
describe blosc '-lblosc -llz4 -lsnappy -lzstd -lz' >/dev/null

# It looks for plugins only where it is told to, and the helper tells it not to.
library hdf5 with_configure . --enable-build-mode=production --disable-{hl,tests,tools,embedded-libinfo} \
  --with-default-plugindir=/etc/dsverify
describe hdf5 '-lhdf5 -lz -ldl -lm' >/dev/null

# auditwheel puts libavif and its codecs into the wheel as they are.
cp -pr "$portable/avif/include/avif" "$prefix/include"
ln -sf "$portable/avif/lib/libavif.so" "$prefix/lib"
describe avif "-lavif -Wl,-rpath-link,$portable/avif/lib" >/dev/null
for record in "$portable"/avif/conda-meta/{libavif,aom,dav1d}-*.json "$portable"/cuda/conda-meta/{libnvjpeg-12,cuda-cudart-static_}*.json; do
  name=$(basename "$record" .json)
  { echo "======== $name"; echo; find "$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$record")/info/licenses" -type f -exec cat {} +; } >"$prefix/notices/$name"
done
library libde265 with_configure . --disable-{dec265,sherlock265,encoder}
# x265, which only encodes, is under the GPL.
library libheif with_cmake . WITH_{X265,AOM_DECODER,AOM_ENCODER,DAV1D,RAV1E,SvtEnc,EXAMPLES,GDK_PIXBUF}=OFF ENABLE_PLUGIN_LOADING=OFF
describe heif '-lheif -lde265' >/dev/null
library highway with_cmake . HWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF
library lcms2 with_configure . --without-{jpeg,tiff}
library jpeg-xl jpeg_xl_decoder
library imath with_cmake .
library openexr with_cmake . OPENEXR_{BUILD_TOOLS,INSTALL_TOOLS,INSTALL_EXAMPLES}=OFF

library curl with_cmake . {HTTP_ONLY,CURL_USE_OPENSSL}=ON {BUILD_CURL_EXE,CURL_USE_{LIBSSH2,LIBPSL},USE_LIBIDN2}=OFF \
  CURL_CA_{BUNDLE,PATH}=none
library lerc with_cmake .
library libdeflate by_hand deflate . '-I. lib/*.c lib/x86/*.c' libdeflate.h
library libwebp with_cmake . WEBP_BUILD_{ANIM_UTILS,CWEBP,DWEBP,GIF2WEBP,IMG2WEBP,VWEBP,WEBPINFO,WEBPMUX,EXTRAS}=OFF
library openjpeg2 with_cmake . BUILD_CODEC=OFF
# JBIG-KIT is under the GPL.
library tiff with_cmake . {jbig,cxx,tiff-{tools,tests,contrib,docs}}=OFF
# OpenCV gives the verdict on BMP, Netpbm, Sun raster and Radiance, and draws TIFF, WebP and JPEG 2000.
library opencv with_cmake . BUILD_LIST=core,imgproc,imgcodecs CPU_DISPATCH= OPENCV_GENERATE_PKGCONFIG=ON \
  BUILD_{TESTS,PERF_TESTS,opencv_apps,JAVA,ITT}=OFF CV_TRACE=OFF {PARALLEL_ENABLE_PLUGINS,ENABLE_PRECOMPILED_HEADERS}=OFF \
  WITH_{ADE,EIGEN,IPP,ITT,JASPER,LAPACK,OPENCL,OPENEXR,PNG,PROTOBUF,PTHREADS_PF,QUIRC,VA,VA_INTEL}=OFF

# These are only headers, which do not depend on the compiler.
install -D -p -m 644 /usr/include/linux/fsverity.h "$prefix/include/linux/fsverity.h"
for package in libcli11-dev libflatbuffers-dev libmsgpack-cxx-dev libprotozero-dev nlohmann-json3-dev rapidjson-dev; do
  dpkg-query --listfiles "$package" | sed -n 's#^/usr/\(include/\|share/cmake/\)#\1#p' |
    tar -C /usr -c --no-recursion -T - | tar -C "$prefix" -x
  { echo "======== $package $(dpkg-query -W -f '${Version}' "$package")"; echo; cat "/usr/share/doc/$package/copyright"; } \
    >"$prefix/notices/$package"
done
