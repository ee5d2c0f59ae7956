#!/usr/bin/env bash
# tools/fuzz.sh SECONDS [TARGET...] builds the fuzzers, then runs each named one, or all, for that
# much processor time. $JOBS of them run at once. Corpora, logs and failing inputs are kept in
# build-fuzz/.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup/common.sh

[[ ${1:-} =~ ^[1-9][0-9]*$ ]] || die "usage: tools/fuzz.sh SECONDS [TARGET...]"
seconds=$1
shift
jobs=${JOBS:-$(nproc)}

install_build_packages
install_packages clang-16 libclang-rt-16-dev libomp-16-dev llvm-16
[[ build-fuzz/build.ninja -nt CMakePresets.json ]] || cmake --preset fuzz
cmake --build --preset fuzz --parallel "$jobs"

fuzz() {
  local target=$1 folder=build-fuzz/runs/$1 verdict=passed TIMEFORMAT='%U %S'
  mkdir -p "$folder/corpus"
  { time OMP_NUM_THREADS=1 UBSAN_OPTIONS=print_stacktrace=1 build-fuzz/gyre_fuzz \
    --target="$target" --seconds="$seconds" ${FUZZ_SEED:+-seed="$FUZZ_SEED"} \
    -max_len=20000 -malloc_limit_mb=64 -print_final_stats=1 -artifact_prefix="$folder/" \
    "$folder/corpus"; } 2>"$folder/log" || verdict=FAILED
  [[ $verdict == passed ]] || tail -n 60 "$folder/log" >&2
  awk -v head="$target $verdict" '/number_of_executed_units/ { runs = $2 }
    END { printf "%s: %d inputs in %.0f s of processor time\n", head, runs, $1 + $2 }' "$folder/log"
  [[ $verdict == passed ]]
}
export -f fuzz
export seconds

targets=${*:-$(build-fuzz/gyre_fuzz)}
# shellcheck disable=SC2016 # The inner shell expands it.
xargs --max-args=1 --max-procs="$jobs" bash -c 'fuzz "$1"' fuzz <<<"$targets"
