#!/usr/bin/env bash
# Rewrites the C++, CUDA, Rust, JavaScript and Python sources in the project's layout.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup/linters.sh

over_cpp_files clang-format-16 -i
tools/setup/cargo.sh fmt
tools/setup/cargo_for_cairo.sh fmt --all
tools/setup/cargo_for_openvm.sh cpu fmt --all
tools/setup/cargo.sh fmt --manifest-path dev/openvm-guests/Cargo.toml
tools/web.sh format
ruff check --select I --fix
ruff format
