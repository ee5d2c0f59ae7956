#!/usr/bin/env bash
# Runs the pinned Rust's cargo in rust/, installing it if need be.
set -euo pipefail
cd "$(dirname "$0")/../../rust"
# shellcheck source=tools/setup/common.sh
source ../tools/setup/common.sh

version=1.94.0
conda_folder=$cache/rust-$version

export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$cache/target}
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin

# gyre-sys makes its bindings with it.
install_packages libclang-dev

if ! have rustup; then
  if is_installed "$conda_folder" || have micromamba; then
    install_once "$conda_folder" from_conda_forge "rust=$version" "rust-src=$version"
    PATH=$conda_folder/bin:$PATH exec cargo "$@"
  fi
  { install_packages rustup && have rustup; } ||
    die "this needs Rust $version: put rustup or micromamba on the PATH, and it will be installed"
fi

components=$(RUSTUP_AUTO_INSTALL=0 rustup component list --toolchain "$version" --installed \
  2>/dev/null) || true
# OpenVM's guests compile the standard library from rust-src.
if [[ $components != *clippy* || $components != *rustfmt* || $components != *rust-src* ]]; then
  rustup toolchain install "$version" --no-self-update --profile minimal \
    --component clippy,rustfmt,rust-src >&2
fi
exec rustup run "$version" cargo "$@"
