#!/usr/bin/env bash
# Prints the path of an nvcc that can build Gyre, installing one if need be, or OFF.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$0")/common.sh"

least_version=12.8

conda_folder=$cache/cuda-13.0
conda_packages=(cuda-version=13.0 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static
  cuda-nvrtc-dev cuda-cccl cuda-driver-dev cuda-cuobjdump cuda-nvdisasm cuda-nvtx-dev)

wheels_folder=$cache/cuda-13.0-wheels
wheels=(nvidia-cuda-nvcc==13.0.88 nvidia-cuda-crt==13.0.88 nvidia-nvvm==13.0.88
  nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85
  nvidia-nvtx==13.0.85)

# accept NVCC ends the search if that one will do.
accept() {
  [[ -x $1 ]] || return 0
  local version toolkit
  version=$("$1" --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p') || true
  toolkit=$(dirname "$(realpath "$1")")/..
  if ! printf '%s\n' "$least_version" "$version" | sort --version-sort --check=quiet; then
    say "passing over $1: it is CUDA ${version:-of no known version}, not $least_version or later"
  elif [[ ! -e $toolkit/include/nvrtc.h && ! -e /usr/include/nvrtc.h ]] &&
    ! compgen -G "$toolkit/targets/*/include/nvrtc.h" >/dev/null; then
    say "passing over $1: its toolkit has no nvrtc.h"
  else
    echo "$1"
    exit
  fi
}

# The wheel's NVRTC loads its built-in functions by name, and would not look beside itself.
from_wheels() {
  from_pypi "$1" "${wheels[@]}" && install_packages patchelf &&
    patchelf --set-rpath \$ORIGIN "$1"/lib/python*/site-packages/nvidia/cu13/lib/libnvrtc.so.13
}

accept_conda() { accept "$conda_folder/bin/nvcc"; }
accept_wheels() { accept "$wheels_folder"/lib/python*/site-packages/nvidia/cu13/bin/nvcc; }

accept "$(command -v nvcc)"
if [[ -n ${CUDA_HOME:-} ]]; then accept "$CUDA_HOME/bin/nvcc"; fi
accept /usr/local/cuda/bin/nvcc
if is_installed "$conda_folder"; then accept_conda; fi
if is_installed "$wheels_folder"; then accept_wheels; fi

if have micromamba && install_once "$conda_folder" from_conda_forge "${conda_packages[@]}"; then
  accept_conda
fi
if install_once "$wheels_folder" from_wheels; then accept_wheels; fi

say "no CUDA toolkit of $least_version or later was found, and none could be installed"
echo OFF
