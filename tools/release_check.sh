#!/usr/bin/env bash
# Runs the named steps, or all, of those that .ci/run has no room for. They reuse what it has built.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/steps.sh

all_steps=(architectures conformance cairo cairo-simulated openvm openvm-cuda fuzz web clang-tidy)

run_step() {
  case $1 in
    architectures) make program CUDA_ARCHITECTURES=all ;;
    conformance) make conformance ;;
    cairo) make cairo-conformance ;;
    cairo-simulated) make cairo-simulated ;;
    openvm) make test-openvm ;;
    openvm-cuda)
      CUDA_ARCH=90 tools/setup/cargo_for_openvm.sh cuda clippy --locked --release --workspace \
        --all-targets -- -D warnings
      tools/setup/cargo.sh clippy --locked --all-features \
        --manifest-path dev/openvm-guests/Cargo.toml -- -D warnings
      ;;
    fuzz) make fuzz FUZZ_SECONDS=2 FUZZ_SEED=1 ;;
    web) make web-check ;;
    clang-tidy) make lint CHECKS=clang-tidy ;;
  esac
}

run_steps "$@"
