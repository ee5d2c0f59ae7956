#!/usr/bin/env bash
# cargo_for_openvm.sh cpu|cuda COMMAND ARGUMENT... runs a command of cargo's on the zkVM's workspace,
# building for $OPENVM_CPU. Each of the two builds has a folder of its own under $OPENVM_TARGET_DIR.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/setup/common.sh

export CARGO_TARGET_DIR=${OPENVM_TARGET_DIR:-$cache/target-openvm}/$1
export RUSTFLAGS="-C target-cpu=${OPENVM_CPU:-native}"
manifest=(--manifest-path gyre-openvm-sdk/Cargo.toml)

[[ $1 == cuda ]] || exec tools/setup/cargo.sh "$2" "${manifest[@]}" "${@:3}"

# The links below go beside the unpacked crates, so those are unpacked in a home of their own.
usual_home=${CARGO_HOME:-$HOME/.cargo}
export PATH=$PATH:$usual_home/bin CARGO_HOME=$cache/cargo-openvm
mkdir -p "$CARGO_HOME"
for file in config.toml credentials.toml; do
  [[ ! -e $usual_home/$file ]] || ln -sf "$usual_home/$file" "$CARGO_HOME"
done
tools/setup/cargo.sh fetch --quiet "${manifest[@]}"
tools/link_openvm_headers.sh "$CARGO_HOME"
exec tools/setup/cargo_with_cuda.sh "$2" "${manifest[@]}" "${@:3}"
