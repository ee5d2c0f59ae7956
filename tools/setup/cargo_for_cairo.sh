#!/usr/bin/env bash
# Runs a command of cargo's on the Cairo workspace, building for $CAIRO_CPU in $CAIRO_TARGET_DIR.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/setup/common.sh

CARGO_TARGET_DIR=${CAIRO_TARGET_DIR:-$cache/target-cairo} \
  RUSTFLAGS="-C target-cpu=${CAIRO_CPU:-native}" \
  exec tools/setup/cargo.sh "$1" --manifest-path gyre-cairo/Cargo.toml "${@:2}"
