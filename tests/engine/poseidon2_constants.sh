#!/usr/bin/env bash
# poseidon2_constants.sh NVCC OPTION... fails unless kDoublesConstants is first in its module's
# constant memory. It runs in src/, and compiles for sm_90, where a later place is known to be slow.
set -euo pipefail

cubin=$(mktemp)
trap 'rm -f "$cubin"' EXIT
"$@" -std=c++20 -cubin -arch=sm_90 -I. gyre/kernels/poseidon2.cu -o "$cubin"
offset=$(readelf --symbols --wide "$cubin" | awk '/kDoublesConstants/ { print $2 }')
if [[ ! $offset =~ ^0+$ ]]; then
  echo "kDoublesConstants is at the offset 0x${offset:?it is not in the module}: see its comment"
  exit 1
fi
