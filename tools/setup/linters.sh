# shellcheck shell=bash
# Sourced in the project's root: installs the linters, and puts them on the PATH.
source tools/setup/common.sh

ruff_version=0.14.10
mypy_version=1.19.1
python_linters=$cache/ruff-$ruff_version-mypy-$mypy_version

install_packages git python3 clang-format-16 clang-tidy-16 libomp-16-dev shellcheck
install_once "$python_linters" from_pypi "ruff==$ruff_version" "mypy==$mypy_version"
PATH=$python_linters/bin:$PATH
export RUFF_NO_CACHE=true MYPY_CACHE_DIR=$cache/mypy

# over_files PATTERN... -- COMMAND... runs it on the project's files that match, new ones included.
over_files() {
  local patterns=() files=() file
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  shift
  while IFS= read -r -d '' file; do
    if [[ -e $file ]]; then files+=("$file"); fi
  done < <(git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}")
  ((${#files[@]} > 0)) || die "git lists no file that matches ${patterns[*]}"
  "$@" "${files[@]}"
}

over_cpp_files() { over_files '*.cpp' '*.hpp' '*.cu' '*.cuh' -- "$@"; }
