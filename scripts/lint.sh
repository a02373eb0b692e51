#!/usr/bin/env bash
# Checks format, types, lint and the workflows' determinism, and installs the linter if it is missing.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib.sh
. scripts/lib.sh

PATH=$tools/lint/bin:$PATH
command -v golangci-lint >/dev/null || conda_install "$tools/lint" golangci-lint=2.12.2

unformatted=$(git ls-files -z '*.go' | xargs -0 gofmt -l)
[ -z "$unformatted" ] || die "run gofmt -w on: $unformatted"
! git grep -nE '^(<{7}|>{7}) ' || die "these lines are left from a merge conflict"
[ $# -gt 0 ] || set -- ./...
go vet "$@"
golangci-lint run --allow-serial-runners "$@"
go run go.temporal.io/sdk/contrib/tools/workflowcheck@v0.6.0 -test=false -config workflows/workflowcheck.yaml ./workflows
