#!/usr/bin/env bash
# public_headers.sh COMPILER HEADER... fails unless gyre.hpp and gyre.h reach exactly these headers.
# It runs in src/.
set -euo pipefail

reached=$("$1" -x c++ -std=c++20 -I. -MM gyre/gyre.hpp gyre/gyre.h | grep -oP ' gyre/\K\S+' | sort -u)
diff --unified=0 --label reached <(echo "$reached") --label installed <(printf '%s\n' "${@:2}" | sort)
