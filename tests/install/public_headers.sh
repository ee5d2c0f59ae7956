#!/usr/bin/env bash
# public_headers.sh COMPILER HEADER... fails unless gyre.hpp and gyre.h reach exactly these headers,
# and those of api/ export what they declare. It runs in src/.
set -euo pipefail

reached=$("$1" -x c++ -std=c++20 -I. -MM gyre/gyre.hpp gyre/gyre.h | grep -oP ' gyre/\K\S+' | sort -u)
diff --unified=0 --label reached <(echo "$reached") --label installed <(printf '%s\n' "${@:2}" | sort)

# Tests link the static libraries, and so would not notice a name that the shared library hides.
unmarked='^(?!.*GYRE_API|auto|constexpr|inline|using)(\[\[nodiscard]] )?(\w[^(=/]* \w+\(|class .*Handle<)'
if grep --line-number --perl-regexp "$unmarked" gyre/api/*.hpp; then
  echo "the declarations above lack GYRE_API"
  exit 1
fi
