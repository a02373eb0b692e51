#!/usr/bin/env bash
# Installs what the tests need, and users do not.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib.sh
. scripts/lib.sh

command -v chromium >/dev/null || apt_install chromium fonts-dejavu-core
