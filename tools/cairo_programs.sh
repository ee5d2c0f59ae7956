#!/usr/bin/env bash
# cairo_programs.sh FOLDER compiles each tests/cairo/programs/NAME.cairo to FOLDER/NAME.json, in
# proof mode, unless that file is up to date.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
source "$root/tools/setup/common.sh"

if (($# != 1)) || [[ -z $1 || $1 == -* ]]; then die "usage: $0 FOLDER"; fi
mkdir -p "$1"
folder=$(realpath "$1")

cairo_version=0.14.0.1
compiler=$cache/cairo-lang-$cairo_version
# The part of cairo-lang's requirements that its compiler imports. The rest serve its runner and
# its Starknet client.
requirements=(frozendict lark==1.3.1 marshmallow==3.26.2 marshmallow-dataclass==8.6.1
  marshmallow-oneofschema==3.2.0 numpy PyYAML sympy==1.14.0 typeguard==2.13.3)

# cairo-lang is published as source only, all of it Python.
install_compiler() {
  from_pypi "$1" "${requirements[@]}" &&
    "$1/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps --use-pep517 \
      "cairo-lang==$cairo_version"
}

# is_current FILE SOURCE. This script counts as a source, since it holds the version and options.
is_current() {
  local input
  for input in "$2" lib/*.cairo "$root/tools/cairo_programs.sh"; do
    [[ $1 -nt $input ]] || return
  done
}

# The compiler looks for imports in the working directory.
cd "$root/tests/cairo/programs"
partial=$folder/partial.$$
trap 'rm -f "$partial"' EXIT
for program in *.cairo; do
  compiled=$folder/${program%.cairo}.json
  is_current "$compiled" "$program" && continue
  install_once "$compiler" install_compiler
  say "compiling $program"
  "$compiler/bin/cairo-compile" --proof_mode --no_debug_info "$program" --output "$partial"
  mv "$partial" "$compiled"
done
