#!/usr/bin/env bash
# `build` fills build/web/, `check` tests that against the program in $GYRE, and `lint` and `format`
# take the sources in web/.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup/node.sh

build() {
  install_packages cmake ninja-build ccache libfmt-dev nlohmann-json3-dev libhwy-dev linux-libc-dev
  source tools/setup/emscripten.sh
  local objects=build/web-objects jobs=${JOBS:-$(nproc)}
  local launcher='env;CCACHE_DEPEND=1;CCACHE_SLOPPINESS=pch_defines,time_macros;ccache'
  export EMCC_CORES=$jobs BINARYEN_CORES=$jobs
  with_emscripten emcmake cmake -S web -B $objects -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER="$launcher"
  with_emscripten cmake --build $objects --parallel "$jobs"
  node web/bundle.mjs $objects build/web
}

check() {
  [[ -n ${CHROMIUM:-} ]] || have chromium || install_packages chromium
  CHROMIUM=${CHROMIUM:-$(command -v chromium)} GYRE=${GYRE:-build/gyre} \
    node --test --test-concurrency=1 --test-reporter=spec web/test/*.test.mjs
}

case ${1:-} in
  build | check) "$1" ;;
  lint) cd web && tsc && eslint --max-warnings 0 && prettier --check --log-level warn . ;;
  format) cd web && prettier --write --log-level warn . ;;
  *) die "usage: $0 build|check|lint|format" ;;
esac
