#!/usr/bin/env bash
# Installs LLVM's OpenMP runtime with Archer, which tells TSan how its threads synchronise.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$0")/common.sh"

install_packages libomp-16-dev
