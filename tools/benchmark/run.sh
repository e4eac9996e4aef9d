#!/usr/bin/env bash
# Installs the peers, and runs the benchmark on a finished build. Its data takes 10 GB, and `containers` 20 more.
# The shape `staging` needs rclone 1.65 or later on PATH.
# usage: run.sh [SHAPE]... [--folder DIR] [--scale F] [--rounds N]
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
python=$root/build-benchmark/bin/python

"$root/tools/install-packages.sh" python benchmark >&2
[[ " $* " != *" staging "* ]] || "$root/tools/install-packages.sh" servers test >&2
"$root/tools/install-writers.sh" >&2
cmake --build "$root/build" --target dsverify bare_read delay imdecode slow_calls >&2
[[ -x $python ]] || python3 -m venv "$root/build-benchmark"
"$python" -m pip install --quiet --disable-pip-version-check --upgrade lmdb pillow pycocotools
PATH=$root/build:$PATH exec "$python" -B "$root/tools/benchmark/benchmark.py" "$@"
