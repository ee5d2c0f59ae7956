#!/usr/bin/env bash
# build_peers.sh CPU FOLDER builds the Rust programs in FOLDER, for that target-cpu and for the GPUs
# of build/.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/setup/common.sh

(($# == 2)) || die "usage: $0 CPU FOLDER"
architectures=$(remembered GYRE_CUDA_ARCHITECTURES)

# Naming the target keeps RUSTFLAGS from the build scripts, which have to run on this machine.
CUDA_ARCH=${architectures//[ ;]/,} CARGO_TARGET_DIR=$2 RUSTFLAGS="-C target-cpu=$1" \
  tools/setup/cargo_with_cuda.sh build --locked --release --workspace --bins --target host-tuple
CAIRO_TARGET_DIR=$2 CAIRO_CPU=$1 \
  tools/setup/cargo_for_cairo.sh build --locked --release -p cairo-oracle --target host-tuple
