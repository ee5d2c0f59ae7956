#!/usr/bin/env bash
# pack.sh BUILD PEERS fills BUILD/bundle with all that `run` needs. PEERS holds the Rust programs.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/../.."
source tools/setup/common.sh

(($# == 2)) || die "usage: $0 BUILD PEERS"
build=$1
peers=$2
bundle=$build/bundle
limit_mib=50

rm -rf "$bundle"
mkdir -p "$bundle"/{bin/tests,bin/examples,lib,tools}

# add_programs FOLDER PROGRAM...
add_programs() {
  local folder=$bundle/$1 program library
  for program in "${@:2}"; do
    strip -o "$folder/${program##*/}" "$program"
    for library in $(portable_libraries "$program"); do
      cp --dereference "$library" "$bundle/lib"
    done
  done
}

add_programs bin "$build"/{gyre,gyre-cairo,cairo-runner} "$peers"/{circle,swirl}-conformance \
  "$peers"/{stwo,openvm-cpu,openvm-cuda}-bench "$peers"/stwo-{cairo,privacy}
add_programs bin/tests "$build"/tests/{*_test,gyre_simulated,group_check,libmock_*.so}
cp --recursive "$build/cairo" "$bundle/bin"
for file in "$build"/examples/*; do
  if [[ -f $file && -x $file ]]; then add_programs bin/examples "$file"; fi
done
# Most hold a copy of the engine, which a dictionary larger than a program stores once.
install_packages xz-utils
tar --create --remove-files --directory "$bundle" bin |
  xz --lzma2=preset=1,dict=64MiB >"$bundle/bin.tar.xz"

# Tests read these from the working directory; generated kernels include the headers.
cp --recursive --parents examples tests/{cairo,stored,vectors} docs README* \
  src/gyre/{kernels,math}/*.{hpp,cuh} "$bundle"
cp tools/bench{,_cairo,_commands,_common,_openvm,_rows}.py tools/scaling.py "$bundle/tools"
cp tools/bundle/{run,nccl} "$bundle"

size_mib=$(du --summarize --apparent-size --block-size=1M "$bundle" | cut -f1)
((size_mib < limit_mib)) ||
  die "$bundle takes $size_mib MiB, and must stay under $limit_mib; name one CUDA_ARCHITECTURES"
say "$bundle takes $size_mib MiB"
