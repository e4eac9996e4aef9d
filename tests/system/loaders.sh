#!/usr/bin/env bash
# Holds dsverify to Ultralytics, torchvision and Hugging Face's datasets, and to the loaders of the quick tests.
# The reader, the ranks and the guides are tried too, with a PyTorch that is newer than Debian's.
# They take several gigabytes, in build-loaders/, unless PYTHON names an interpreter that has them.
# usage: [BUILD_DIR=build] [PYTHON=python] [DSVERIFY_TEST_ROUNDS=30] loaders.sh [UNITTEST_OPTION]...
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ -z ${PYTHON:-} ]]; then
  PYTHON=$PWD/build-loaders/bin/python
  tools/install-packages.sh python
  python3 -m venv build-loaders
  pip=("$PYTHON" -m pip install --quiet --disable-pip-version-check --no-compile)
  "${pip[@]}" 'datasets==5.*' lmdb 'pandas==3.*' 'pycocotools==2.0.*' torchvision \
    matplotlib opencv-python-headless polars psutil pyyaml requests
  # It would bring an OpenCV that needs a display.
  "${pip[@]}" --no-deps 'ultralytics==8.4.*'
fi
export PYTHONPATH=$PWD/${BUILD_DIR:-build}/python TORCH_PYTHON=$PYTHON
export PATH=$PWD/${BUILD_DIR:-build}:$PATH DSVERIFY_TEST_ROUNDS=${DSVERIFY_TEST_ROUNDS:-30}
cd tests/python
"$PYTHON" -B -W ignore -m unittest test_loaders test_reader.DataLoader test_watch.Ranks test_guides "$@"
