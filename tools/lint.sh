#!/usr/bin/env bash
# Runs the formatter and the linters. Needs a build folder that tools/test.sh has configured.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/install-packages.sh lint python
files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.cpp' '*.hpp' '*.cu' | xargs -0 clang-format-14 --dry-run --Werror
files '*.sh' '*.sbatch' '*.bash' .ci/run tests/python/bin | xargs -0 shellcheck
tools/check-layers.sh

[[ -x build-lint/bin/mypy ]] || { python3 -m venv build-lint && build-lint/bin/pip install --quiet 'mypy==1.*' 'ruff==0.*'; }
files '*.py' | xargs -0 build-lint/bin/ruff check --no-cache --quiet
files '*.py' ':!tests' | xargs -0 build-lint/bin/mypy --cache-dir /dev/null

# clang-tidy reads the units that the build compiles, the largest first. The CUDA module's host code is among
# them where it is built; clang 14 cannot parse the kernels' toolkit.
build=${BUILD_DIR:-build}
mapfile -t units < <(sed -n 's/^ *"file": "\(.*\.cpp\)",\{0,1\}$/\1/p' "$build/compile_commands.json" | grep -v /nanobind/ | sort -u)
linted=$({ printf '%s\n' "${units[@]}"; sed -n 's/^#include "\(\/.*\.cpp\)".*/\1/p' "${units[@]}"; } | xargs -d '\n' realpath)
unbuilt=()
[[ -f $build/dsverify-cuda.so ]] || unbuilt=(':!cuda')
if files '*.cpp' "${unbuilt[@]}" | xargs -0 realpath | grep -vxF "$linted"; then
  echo "No target compiles these files, so they cannot be linted." >&2
  exit 1
fi
stat --printf '%s %n\0' "${units[@]}" | sort -zrn | cut -zd ' ' -f 2- | xargs -0 -n 1 -P "$(nproc)" \
  clang-tidy-14 -p "$build" --config-file .clang-tidy --quiet
