# shellcheck shell=bash
# Installation for the other scripts to source. Their standard output is their result, so all that
# happens here prints to standard error.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/gyre

say() { echo "gyre: $*" >&2; }

die() {
  say "$@"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# remembered NAME prints a choice that build/ was configured with. Call it from the project's root.
remembered() {
  if [[ -e build/CMakeCache.txt ]]; then sed -n "s/^$1:[A-Z]*=//p" build/CMakeCache.txt; fi
}

# portable_libraries FILE prints the shared libraries that must go with it to another machine. The
# rest have to match that machine's own loader and driver.
portable_libraries() {
  ldd "$1" | awk '$2 == "=>" && $1 !~ /ld-linux|^lib(c|m|dl|rt|pthread|gcc_s|stdc[+][+]|cuda)[.]so/ {
    print $3 }'
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages NAME... installs the system packages that are missing.
install_packages() {
  if ! have apt-get; then
    say "there is no apt-get, so install the equivalents of these yourself: $*"
    return
  fi
  local installed name missing=()
  installed=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n')
  for name; do
    [[ $'\n'$installed$'\n' == *$'\n'"$name installed"$'\n'* ]] || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0

  say "installing ${missing[*]}"
  # One unreachable source fails the update, though the others may have all that is needed.
  as_root apt-get update -qq >&2 || say "apt-get update failed; trying the lists that are there"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
  install_packages g++ cmake ninja-build ccache pkg-config python3 libfmt-dev nlohmann-json3-dev \
    libcli11-dev libhwy-dev libgtest-dev libgmock-dev libboost-context-dev librapidcheck-dev \
    libxxhash-dev libzip-dev libasio-dev libnats-dev prometheus-cpp-dev libcivetweb-dev
}

is_installed() { [[ -e $1/.installed ]]; }

# install_once FOLDER INSTALLER ARGUMENT... runs `INSTALLER FOLDER ARGUMENT...` on a clean slate,
# unless that has succeeded before. The folders record their own path, so they cannot be renamed
# into place: a mark that is written last tells a finished one from an interrupted one.
install_once() {
  local folder=$1 installer=$2
  shift 2
  is_installed "$folder" && return
  mkdir -p "$cache"
  (
    flock 9 || exit
    is_installed "$folder" && exit
    say "installing $folder"
    rm -rf "$folder" && "$installer" "$folder" "$@" >&2 && touch "$folder/.installed"
  ) 9>"$folder.lock"
}

# from_conda_forge FOLDER PACKAGE...
from_conda_forge() {
  micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
}

# from_pypi FOLDER REQUIREMENT... makes FOLDER a virtual environment that holds them.
from_pypi() {
  { python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv; } &&
    python3 -m venv "$1" &&
    "$1/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary=:all: "${@:2}"
}
