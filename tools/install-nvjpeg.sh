#!/usr/bin/env bash
# Where there is a CUDA toolkit without nvJPEG, puts NVIDIA's package of it in build-nvjpeg/.
set -euo pipefail
cd "$(dirname "$0")/.."

nvcc=$(command -v nvcc) || exit 0
[[ ! -e $(dirname "$(realpath "$nvcc")")/../include/nvjpeg.h && ! -e /usr/include/nvjpeg.h ]] || exit 0
[[ ! -d build-nvjpeg/nvidia ]] || exit 0

release=$(nvcc --version | sed -n 's/.*release \([0-9]*\.[0-9]*\).*/\1/p')
# Only its major version is the toolkit's.
package="nvidia-nvjpeg==${release%.*}.*"
((${release%.*} >= 13)) || package=nvidia-nvjpeg-cu${release%.*}
python3 -m pip --version >/dev/null 2>&1 || tools/install-packages.sh python
PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-deps --target build-nvjpeg "$package"
