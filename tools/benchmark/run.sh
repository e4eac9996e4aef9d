#!/usr/bin/env bash
# Installs the peers, and runs the benchmark on a finished build. Its data takes 6 GB, and that of `all` 40.
# The shape `staging`, which is among `all`, needs rclone 1.65 or later on PATH.
# The shape `guard` needs the Python package, which tools/test.sh builds.
# usage: run.sh [SHAPE]... [--folder DIR] [--scale F] [--rounds N]
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
python=$root/build-benchmark/bin/python

"$root/tools/install-packages.sh" python benchmark >&2
[[ " $* " != *" staging "* && " $* " != *" all "* ]] || "$root/tools/install-packages.sh" servers test >&2
"$root/tools/install-writers.sh" >&2
cmake --build "$root/build" --target all bare_read delay imdecode serial_share slow_calls >&2
[[ -x $python ]] || python3 -m venv "$root/build-benchmark"
"$python" -m pip install --quiet --disable-pip-version-check --upgrade lmdb pillow pycocotools rapidgzip \
  cleanvision scikit-learn pywavelets
# Only its hashes are used, and its networks would bring PyTorch.
"$python" -m pip install --quiet --disable-pip-version-check --upgrade --no-deps imagededup
PATH=$root/build:$PATH PYTHONPATH=$root/build/python exec "$python" -B "$root/tools/benchmark/benchmark.py" "$@"
