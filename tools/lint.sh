#!/usr/bin/env bash
# Runs the formatter and the linters. Needs a build folder that tools/test.sh has configured.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/install-packages.sh lint python
files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.cpp' '*.hpp' '*.cu' | xargs -0 clang-format-14 --dry-run --Werror
files '*.sh' '*.sbatch' '*.bash' .ci/run | xargs -0 shellcheck

[[ -x build-lint/bin/mypy ]] || { python3 -m venv build-lint && build-lint/bin/pip install --quiet 'mypy==1.*' 'ruff==0.*'; }
files '*.py' | xargs -0 build-lint/bin/ruff check --no-cache --quiet
files '*.py' ':!tests' | xargs -0 build-lint/bin/mypy --cache-dir /dev/null

# The CUDA module's host code is linted where it is built. clang 14 cannot parse the kernels' toolkit.
unbuilt=()
[[ -f ${BUILD_DIR:-build}/dsverify-cuda.so ]] || unbuilt=(':!cuda')
files '*.cpp' "${unbuilt[@]}" | xargs -0 -n 1 -P "$(nproc)" \
  clang-tidy-14 -p "${BUILD_DIR:-build}" --quiet --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics
