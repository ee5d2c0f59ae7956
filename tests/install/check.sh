#!/usr/bin/env bash
# Proves and verifies in each of the named ways of using Gyre, or all, outside the checkout. Those
# with "git" in their name take the latest commit, `wheel` the staged files, and the others
# build/packages/.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/steps.sh

all_steps=(exports tarball deb find-package pkg-config cmake-git cargo-git wheel pip-git)
root=$PWD
nvcc=$(remembered GYRE_NVCC)
architectures=$(remembered GYRE_CUDA_ARCHITECTURES)
launcher=$(remembered CMAKE_CXX_COMPILER_LAUNCHER)
export CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)}

# Leaves the tarball in $prefix, under another name than it was packed with.
unpack() {
  prefix=$PWD/moved
  mkdir "$prefix"
  tar --extract --strip-components=1 --directory "$prefix" --file "$root"/build/packages/*.tar.gz
  examples=$prefix/share/doc/gyre/examples
}

# Prints each symbol's name, given nm's arguments.
functions_in() {
  nm --demangle --defined-only --without-symbol-versions "$@" | sed -n 's/^[0-9a-f]* T //p' | sort -u
}

# run_program PREFIX uses nothing of this shell's environment.
run_program() {
  local example=$1/share/doc/gyre/examples/two_protocols
  env -i "$1/bin/gyre" prove "$example"/{air.json,traces} -o proof
  env -i "$1/bin/gyre" verify "$example/air.json" proof
  env -i "$1/bin/gyre" prove "$example"/{air.json,traces} -o proof --protocol swirl --preset test
  env -i "$1/bin/gyre" verify "$example/air.json" proof --protocol swirl --min-security 0
}

use_exports() {
  unpack
  functions_in --dynamic "$prefix/lib/libgyre.so" >exported
  functions_in "$root"/build/src/gyre/{api,capi}/libgyre_*.a >defined
  if comm -23 defined exported | grep -Ev '^gyre::(capi|detail|protocol)::'; then
    die "the shared library hides the functions above: mark them with GYRE_API"
  fi
  if grep -Ev '^gyre(_|::)' exported ||
    grep -E '^gyre::(air|capi|cpu|detail|gpu|io|jobs|protocol|runtime|shard|tape)::' exported; then
    die "the shared library exports the internal functions above"
  fi
}

use_tarball() {
  unpack
  local file library toolkit
  for file in "$prefix"/{bin/gyre,lib/libgyre.so}; do
    for library in $(portable_libraries "$file"); do
      [[ $library == "$prefix"/* ]] || die "$file needs $library, which the tarball lacks"
    done
  done
  toolkit=$(dirname "$(dirname "$nvcc")")
  # The one folder where Gyre looks for a toolkit on every machine.
  [[ $nvcc != OFF && $toolkit != /usr && $toolkit != /usr/local/cuda ]] || toolkit=$root
  if grep -rlF -e "$root/" -e "$toolkit/" "$prefix"/{bin,include,lib}; then
    die "the files above hold a path of this machine"
  fi
  run_program "$prefix"
}

use_deb() {
  dpkg-deb --extract "$root"/build/packages/*.deb .
  dpkg-checkbuilddeps -I -d "$(dpkg-deb --field "$root"/build/packages/*.deb Depends)" /dev/null
  run_program "$PWD/usr"
}

use_find-package() {
  unpack
  cp "$root/tests/install/find_package/CMakeLists.txt" "$examples/cpp/prove_from_memory.cpp" .
  cmake -G Ninja -B build -DCMAKE_PREFIX_PATH="$prefix"
  cmake --build build
  build/prove
}

use_pkg-config() {
  unpack
  local flags
  read -ra flags <<<"$(PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config --cflags --libs gyre)"
  cc -std=c99 -Wall -Wextra -Wpedantic -Werror "$examples/c/prove.c" "${flags[@]}" -o prove
  LD_LIBRARY_PATH=$prefix/lib ./prove
}

use_cmake-git() {
  local commit
  commit=$(git -C "$root" rev-parse HEAD)
  cp "$root"/{tests/install/fetch_content/CMakeLists.txt,examples/{c/prove.c,cpp/*.cpp}} .
  cmake -G Ninja -B build -DGYRE_URL="file://$root" -DGYRE_COMMIT="$commit" \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 -DGYRE_NVCC="$nvcc" \
    -DGYRE_CUDA_ARCHITECTURES="$architectures" \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$root/tests/install/shared_ccache.sh"
  cmake --build build
  build/prove
  build/prove_from_c
}

# The workspace's lock file and profile let it reuse the published crates that are already built.
use_cargo-git() {
  local cargo=$root/tools/setup/cargo.sh commit crate published
  commit=$(git -C "$root" rev-parse HEAD)
  published=$("$cargo" metadata --no-deps --format-version 1 |
    python3 "$root/tests/install/cargo_dependencies.py")
  cat >Cargo.toml <<EOF
[package]
name = "user"
edition = "2024"

[dependencies]
gyre-openvm = { git = "file://$root", rev = "$commit" }
gyre-stwo = { git = "file://$root", rev = "$commit" }
$published

$(sed -n '/^\[profile/,$p' "$root/rust/Cargo.toml")
EOF
  cp "$root/rust/Cargo.lock" .
  mkdir -p src/bin
  for crate in stwo openvm; do
    cp "$root/rust/gyre-$crate/examples/prove.rs" "src/bin/user-of-$crate.rs"
  done
  for crate in stwo openvm; do
    GYRE_LIB_DIR='' GYRE_NVCC=$nvcc GYRE_CUDA_ARCHITECTURES=$architectures \
      CMAKE_CXX_COMPILER_LAUNCHER=$root/tests/install/shared_ccache.sh \
      "$cargo" run --manifest-path "$PWD/Cargo.toml" --profile quick \
      --jobs "$CMAKE_BUILD_PARALLEL_LEVEL" --bin "user-of-$crate" 2>&1 | tee latest.log
  done
  if grep "Compiling gyre-sys" latest.log; then die "a second build compiled Gyre again"; fi
}

# with_pip ARGUMENT... runs the pip of a new environment. It compiles Gyre with the paths and flags
# of build/, and so finds that build's objects in ccache.
with_pip() {
  [[ -e venv ]] || python3 -m venv venv
  NVCC=$nvcc CUDA_ARCHITECTURES=$architectures TMPDIR=$PWD CCACHE_BASEDIR=$PWD \
    CMAKE_CXX_COMPILER_LAUNCHER=$launcher SKBUILD_BUILD_DIR=build \
    venv/bin/pip "$@" --config-settings=cmake.define.GYRE_WARNINGS_AS_ERRORS=ON
}

run_package() {
  venv/bin/python -I "$root/tests/install/use_package.py" "$root/examples"
}

use_wheel() {
  git -C "$root" checkout-index --all --prefix="$PWD/source/"
  with_pip wheel --no-deps ./source
  rm -rf source
  with_pip install ./gyre-*.whl
  run_package
}

use_pip-git() {
  with_pip install "git+file://$root@$(git -C "$root" rev-parse HEAD)"
  run_package
}

run_step() {
  folder=$(mktemp --directory --tmpdir "gyre-$1-XXXXXX")
  trap 'tail -n 40 "$folder.log" >&2; say "see $folder and $folder.log"' EXIT
  (
    cd "$folder"
    "use_$1"
  ) >"$folder.log" 2>&1
  trap - EXIT
  rm -rf "$folder" "$folder.log"
}

run_steps "$@"
