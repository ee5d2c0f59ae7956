#!/usr/bin/env bash
# Installs what the build needs and configures build/. $NVCC and $CUDA_ARCHITECTURES, where set,
# replace the choices that build/ remembers. `configure.sh python` adds the Python package for good.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/setup/common.sh

install_build_packages

case ${NVCC:-} in
  "")
    nvcc=$(remembered GYRE_NVCC)
    [[ $nvcc == OFF || -x $nvcc ]] || nvcc=$(tools/setup/nvcc.sh)
    ;;
  auto) nvcc=$(tools/setup/nvcc.sh) ;;
  OFF) nvcc=OFF ;;
  *) nvcc=$(command -v "$NVCC") || die "NVCC=$NVCC is not a program, auto or OFF" ;;
esac

changes=()
choose() { [[ $2 == "$(remembered "$1")" ]] || changes+=("-D$1=$2"); }
choose GYRE_NVCC "$nvcc"
case ${CUDA_ARCHITECTURES:-} in
  "") ;;
  all) changes+=(-UGYRE_CUDA_ARCHITECTURES) ;;
  *) choose GYRE_CUDA_ARCHITECTURES "$CUDA_ARCHITECTURES" ;;
esac

if [[ ${1:-} == python || $(remembered GYRE_BUILD_PYTHON) == ON ]]; then
  python=$(tools/setup/python.sh)
  choose GYRE_BUILD_PYTHON ON
  choose Python_EXECUTABLE "$python"
fi

# Ninja notices every other change itself. CMake saves its cache even when it fails, so a failure
# must leave no build.ninja that would pass for the new choices.
if [[ ${#changes[@]} -gt 0 || ! build/build.ninja -nt CMakePresets.json ]]; then
  rm -f build/build.ninja
  cmake --preset release "${changes[@]}"
fi

if [[ $nvcc == OFF ]]; then say "building for the CPU alone; NVCC=auto looks for CUDA again"; fi
