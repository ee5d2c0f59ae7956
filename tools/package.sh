#!/usr/bin/env bash
# Packs what `cmake --install build` gives as a tarball and a .deb, in build/packages/.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup/common.sh

have dpkg || die "packages are made on Debian or Ubuntu; elsewhere, use cmake --install"
install_packages dpkg-dev patchelf
umask 022

packages=$PWD/build/packages
version=$(remembered CMAKE_PROJECT_VERSION)
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT

# add_notice PREFIX PACKAGE keeps the terms of a dependency whose code is in our package.
add_notice() {
  local folder=$1/share/doc/gyre/notices
  mkdir -p "$folder"
  {
    dpkg-query --show \
      --showformat='From the source package ${source:Package} ${source:Version}.\n\n' "$2"
    cat "/usr/share/doc/${2%:*}/copyright"
  } >"$folder/${2%:*}"
}

install_into() {
  cmake --install build --prefix "$1" --strip >/dev/null
  local headers
  for headers in libasio-dev libcli11-dev libfmt-dev libhwy-dev nlohmann-json3-dev; do
    add_notice "$1" "$headers"
  done
}

# It carries the libraries that a machine may lack.
make_tarball() {
  local name library owner
  name=gyre-$version-linux-$(uname -m)
  local prefix=$work/$name
  install_into "$prefix"
  mkdir "$prefix/lib/gyre"
  for library in $(portable_libraries "$prefix/bin/gyre"); do
    cp --dereference "$library" "$prefix/lib/gyre"
    patchelf --set-rpath \$ORIGIN "$prefix/lib/gyre/${library##*/}"
    # Some packages list their files under /lib, which is a link to /usr/lib.
    library=$(realpath "$library")
    owner=$(dpkg-query --search "*${library#/usr}")
    add_notice "$prefix" "${owner%%: *}"
  done
  patchelf --set-rpath \$ORIGIN/../lib/gyre "$prefix/bin/gyre"
  patchelf --set-rpath \$ORIGIN/gyre "$(realpath "$prefix/lib/libgyre.so")"
  tar --create --gzip --sort=name --owner=0 --group=0 --file "$packages/$name.tar.gz" \
    --directory "$work" "$name"
}

# It depends on this system's libraries.
make_deb() {
  local root=$work/debian/gyre depends
  install_into "$root/usr"
  cp LICENSE "$root/usr/share/doc/gyre/copyright"
  # CMake may come upon /usr/lib as /lib, and would then look for the headers in /include.
  mv "$root/usr/lib/cmake" "$root/usr/share"
  mkdir "$root/DEBIAN"
  touch "$work/debian/control" # dpkg-shlibdeps will not run without one.
  depends=$(cd "$work" && dpkg-shlibdeps -O "$root"/usr/{bin/gyre,lib/libgyre.so})
  cat >"$root/DEBIAN/control" <<EOF
Package: gyre
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: Gyre's maintainers
Installed-Size: $(du --summarize --apparent-size --block-size=1K "$root/usr" | cut -f1)
Depends: ${depends#*=}
Section: math
Priority: optional
Description: $(remembered CMAKE_PROJECT_DESCRIPTION)
 The program, the library, and its headers for C and C++.
 .
 Its kernels are for $gpus.
EOF
  echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
  dpkg-deb --root-owner-group --build "$root" "$packages" >/dev/null
}

gpus="the GPU architectures $(remembered GYRE_CUDA_ARCHITECTURES)"
[[ $(remembered GYRE_NVCC) != OFF ]] || gpus="the CPU alone"

rm -rf "$packages"
mkdir -p "$packages"
make_tarball
make_deb
say "packed for $gpus:"
ls "$packages"/*
