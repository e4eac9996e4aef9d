#!/usr/bin/env bash
# Installs each format's own writer and reader, three loaders and nanobind into build-writers/, for the tests.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ -f build-writers/installed && build-writers/installed -nt $0 ]] && exit

tools/install-packages.sh python
python3 -m venv build-writers
pip=(build-writers/bin/pip install --quiet --disable-pip-version-check --no-compile)
"${pip[@]}" 'pyarrow==27.*' 'tensorflow-cpu==2.22.*' 'safetensors==0.8.*' h5py pillow 'pandas==3.*' 'pycocotools==2.0.*' \
  'datasets==5.*' 'nanobind==3.*' brotli catalogue filelock python-snappy tqdm xxhash zstd \
  'av==18.*' 'duckdb==2.*' hdf5plugin 'nibabel==5.*' 'OpenEXR==3.*' 'pillow-heif==1.*' 'pillow-jxl-plugin==1.*' 'zarr==3.*'
# Only their formats are used. One would bring PyTorch, and the other an old NumPy.
"${pip[@]}" --no-deps 'mosaicml-streaming==0.13.*' 'mxnet==1.9.1'
touch build-writers/installed
