#!/usr/bin/env bash
# Runs the named checks, or all. It goes on after a failure, so that one run shows every finding.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup/linters.sh

all_checks=(clang-format clang-tidy layers clippy rustfmt ruff mypy shellcheck tools)

run_check() {
  case $1 in
    clang-format) over_cpp_files clang-format-16 --dry-run --Werror ;;
    clang-tidy) python3 tools/tidy.py ;;
    layers) python3 tools/check_layers.py ;;
    clippy)
      local options=(--locked --profile quick --all-targets -- -D warnings)
      tools/setup/cargo.sh clippy "${options[@]}" &&
        tools/setup/cargo_for_cairo.sh clippy --workspace "${options[@]}"
      ;;
    rustfmt)
      tools/setup/cargo.sh fmt --check && tools/setup/cargo_for_cairo.sh fmt --all --check &&
        tools/setup/cargo.sh fmt --check --manifest-path openvm-guest/Cargo.toml
      ;;
    ruff) ruff check && ruff format --check ;;
    mypy) over_files '*.py' -- mypy ;;
    shellcheck) over_files '*.sh' .ci/run tools/bundle/{run,nccl} -- shellcheck --external-sources ;;
    tools) python3 -B -m unittest discover --start-directory tools --pattern '*_test.py' ;;
    *) die "there is no check named $1; there are: ${all_checks[*]}" ;;
  esac
}

(($# > 0)) || set -- "${all_checks[@]}"
failed=()
for check; do
  start=$SECONDS
  verdict=passed
  run_check "$check" || { verdict=FAILED && failed+=("$check"); }
  say "$check $verdict in $((SECONDS - start)) s"
done
((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
