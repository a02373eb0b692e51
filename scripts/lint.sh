#!/usr/bin/env bash
# Checks format, types and lint, and installs the linter if it is missing.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib.sh
. scripts/lib.sh

PATH=$tools/lint/bin:$PATH
command -v golangci-lint >/dev/null || conda_install "$tools/lint" golangci-lint=2.12.2

unformatted=$(git ls-files -z '*.go' | xargs -0 gofmt -l)
[ -z "$unformatted" ] || die "run gofmt -w on: $unformatted"
[ $# -gt 0 ] || set -- ./...
go vet "$@"
golangci-lint run --allow-serial-runners "$@"
