#!/usr/bin/env bash
# Installs what the tests run local processes with: two kinds of MPI, and the queue's server.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "$0")/common.sh"

install_packages openmpi-bin mpich nats-server openssl
