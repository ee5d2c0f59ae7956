#!/usr/bin/env bash
# Runs the named checks, or all. With $TIDY_SINCE, clang-tidy takes only the files that differ from
# that commit.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup/linters.sh
source tools/steps.sh

all_steps=(clang-format layers javascript rustfmt ruff mypy shellcheck tools mypy-package clippy clang-tidy)

run_step() {
  case $1 in
    clang-format) over_cpp_files clang-format-16 --dry-run --Werror ;;
    clang-tidy)
      tools/setup/configure.sh python
      python3 tools/tidy.py ${TIDY_SINCE:+--since "$TIDY_SINCE"}
      ;;
    layers) python3 tools/check_layers.py ;;
    javascript) tools/web.sh lint ;;
    clippy)
      local options=(--locked --all-targets -- -D warnings)
      tools/setup/cargo.sh clippy --profile quick "${options[@]}"
      tools/setup/cargo_for_cairo.sh clippy --profile conformance --workspace "${options[@]}"
      tools/setup/cargo_for_openvm.sh cpu clippy --profile quick "${options[@]}"
      ;;
    rustfmt)
      tools/setup/cargo.sh fmt --check && tools/setup/cargo_for_cairo.sh fmt --all --check &&
        tools/setup/cargo_for_openvm.sh cpu fmt --all --check &&
        tools/setup/cargo.sh fmt --check --manifest-path dev/openvm-guests/Cargo.toml
      ;;
    ruff) ruff check && ruff format --check ;;
    mypy) over_files '*.py' :!{examples,python,tests/openvm,tests/python,tests/install/use_package.py} -- mypy ;;
    mypy-package) # The extension's stub is made from the built module.
      make python
      MYPYPATH=build/python over_files 'examples/*.py' -- \
        mypy --python-executable "$(tools/setup/python.sh)" build/python/gyre
      ;;
    shellcheck) over_files '*.sh' .ci/run tools/bundle/{run,nccl} -- shellcheck --external-sources ;;
    tools) python3 -B -m unittest discover --start-directory tools --pattern '*_test.py' ;;
  esac
}

run_steps "$@"
