# shellcheck shell=bash
# Sourced in the project's root: installs the packages of web/package-lock.json, unless they are there.
source tools/setup/common.sh

least_node=20.19

if ! have node || ! printf '%s\n' "v$least_node" "$(node --version)" | sort -V --check=quiet; then
  have micromamba || die "put Node.js $least_node or later, or micromamba, on the PATH"
  install_once "$cache/nodejs-22" from_conda_forge nodejs=22
  PATH=$cache/nodejs-22/bin:$PATH
fi
if ! cmp --silent web/package-lock.json web/node_modules/.installed; then
  npm ci --prefix web --no-audit --no-fund >&2
  cp web/package-lock.json web/node_modules/.installed
fi
PATH=$PWD/web/node_modules/.bin:$PATH
