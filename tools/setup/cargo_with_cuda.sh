#!/usr/bin/env bash
# Runs cargo so that openvm-cuda-backend builds with the toolkit that build/ uses. It compiles for
# $CUDA_ARCH, such as 80,90, or else for this machine's GPU.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/setup/common.sh

nvcc=$(remembered GYRE_NVCC)
[[ -x $nvcc ]] || die "OpenVM's CUDA backend needs nvcc, and build/ is for the CPU alone"
unset NVCC # The Makefile exports it even when empty, and the crate would run that.
toolkit=$(dirname "$(dirname "$(realpath "$nvcc")")")
for folder in "$toolkit"/{lib64,lib,lib/"$(uname -m)"-linux-gnu}; do
  if [[ -e $folder/libcudart.so ]]; then
    PATH=$toolkit/bin:$PATH CUDA_LIB_DIR=$folder exec tools/setup/cargo.sh "$@"
  fi
done
die "OpenVM's CUDA backend links libcudart.so, which $toolkit lacks; set NVCC to a full toolkit's"
