#!/usr/bin/env bash
# openvm_guests.sh FOLDER GUEST... builds guests of rust/dev/openvm-guests. FOLDER/GUEST/ gets
# guest.elf, openvm.toml, and `host`, which is the same program for this machine.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup/common.sh

folder=$1
shift
target=riscv32im-risc0-zkvm-elf
# The zkVM's target has no compiled standard library, and building one is an unstable feature.
export CARGO_TARGET_DIR=$cache/target-guests RUSTC_BOOTSTRAP=1

# As `cargo openvm build` has them. The text starts where the zkVM's stack ends.
guest_flags='-C passes=lower-atomic -C link-arg=-Ttext=0x00200800 -C panic=abort'
guest_flags+=' --cfg getrandom_backend="custom"'

for guest; do
  build=(tools/setup/cargo.sh build --locked --manifest-path dev/openvm-guests/Cargo.toml --bin "$guest")
  [[ $guest != revm ]] || build+=(--features revm)
  RUSTFLAGS=$guest_flags "${build[@]}" --release --target $target \
    -Z build-std=std,panic_abort -Z build-std-features=compiler-builtins-mem
  "${build[@]}"
  install -D -m 644 "$CARGO_TARGET_DIR/$target/release/$guest" "$folder/$guest/guest.elf"
  install -m 644 "rust/dev/openvm-guests/$guest.toml" "$folder/$guest/openvm.toml"
  install "$CARGO_TARGET_DIR/debug/$guest" "$folder/$guest/host"
done
