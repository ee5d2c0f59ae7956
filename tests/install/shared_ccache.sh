#!/usr/bin/env bash
# A compiler launcher with which the copies of Gyre that CMake and cargo fetch share their objects
# through ccache, so that the library is compiled once. ccache hashes paths as seen from the working
# directory, so this compiles from the same folder of each copy.
set -euo pipefail

root=
arguments=()
previous=
for argument; do
  if [[ $argument == -I*/src && -e ${argument#-I}/gyre/gyre.h ]]; then root=${argument#-I}/..; fi
  if [[ $previous =~ ^-(c|o|MF)$ && $argument != /* ]]; then argument=$PWD/$argument; fi
  arguments+=("$argument")
  previous=$argument
done
[[ -n $root ]] || exec "$@"

cd "$root/cmake"
CCACHE_BASEDIR=${PWD%/*} exec ccache "${arguments[@]}"
