#!/usr/bin/env bash
# link_openvm_headers.sh CARGO_HOME lets OpenVM's published crates build with their feature `cuda`.
# Their build scripts look for each other's headers by paths in OpenVM's repository, so this puts
# links at those paths. Run `cargo fetch` first.
set -euo pipefail
shopt -s failglob

# Each crate, and where another's build script expects it.
places=(
  circuit:../../../crates/vm
  circuit-primitives:../../../crates/circuits/primitives
  circuit-primitives:../circuits/primitives
  circuit-primitives:../primitives
  poseidon2-air:../../../crates/circuits/poseidon2-air
  poseidon2-air:../circuits/poseidon2-air
  rv32-adapters:../../rv32-adapters
  rv32im-circuit:../../rv32im/circuit
)

version=2.0.2
for crate in "$(realpath "$1")"/registry/src/*/openvm-circuit-"$version"; do
  for place in "${places[@]}"; do
    link=$(realpath --canonicalize-missing --no-symlinks "$crate/${place#*:}")
    # Cargo would take a fresh link for a changed header, and compile everything again.
    [[ ! -e $link ]] || continue
    mkdir -p "$(dirname "$link")"
    ln -sfn "$(dirname "$crate")/openvm-${place%%:*}-$version" "$link"
  done
done
