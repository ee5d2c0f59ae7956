#!/usr/bin/env bash
# Prints the path of a Python that has what builds and tests the package, and installs it if needed.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/setup/common.sh

headers=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')
[[ -e $headers/Python.h ]] || install_packages python3-dev

packages=(nanobind==3.1.0 numpy==2.4.6 pandas==3.1.2 pytest==9.2.0 tqdm==4.70.2
  types-tqdm==4.70.0.20261227)
folder=$cache/python-$(cksum <<<"$headers ${packages[*]}" | cut -d' ' -f1)
install_once "$folder" from_pypi "${packages[@]}"
echo "$folder/bin/python"
