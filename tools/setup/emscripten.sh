# shellcheck shell=bash
# Sourced in the project's root: installs Emscripten, and defines `with_emscripten`.
source tools/setup/common.sh

emscripten_version=4.0.9
emscripten_folder=$cache/emscripten-$emscripten_version
# The package's own Binaryen is too old to lower 64-bit memory.
binaryen_version=121
binaryen_folder=$cache/binaryen-$binaryen_version

{ is_installed "$emscripten_folder" && is_installed "$binaryen_folder"; } || have micromamba ||
  die "Emscripten comes from conda-forge, so put micromamba on the PATH"
install_once "$emscripten_folder" from_conda_forge "emscripten=$emscripten_version"
install_once "$binaryen_folder" from_conda_forge "binaryen=$binaryen_version"

# The folder has a Python and a Node.js of its own, which other commands should not find.
with_emscripten() { EM_BINARYEN_ROOT=$binaryen_folder PATH=$emscripten_folder/bin:$PATH "$@"; }
