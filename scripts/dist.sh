#!/usr/bin/env bash
# Builds the release archives and their checksums. `make dist` gives it the linker's flags and the version.
set -euo pipefail
cd "$(dirname "$0")/.."
ldflags=$1 version=${2:-unstamped}
out=${DIST:-dist}

mkdir -p "$out"
rm -f "$out"/hookcanary_*.tar.gz
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
	name=hookcanary_${version}_${platform/\//_}
	echo "dist: $name" >&2
	mkdir -p "$stage/$name/scripts"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -ldflags "-s -w $ldflags" -o "$stage/$name/hookcanary" ./cmd/hookcanary
	cp -R LICENSE README.md docs examples "$stage/$name/"
	cp scripts/setup.sh scripts/lib.sh "$stage/$name/scripts/"
	tar -C "$stage" -czf "$out/$name.tar.gz" "$name"
done
cd "$out"
if command -v sha256sum >/dev/null; then sha256sum hookcanary_*.tar.gz; else shasum -a 256 hookcanary_*.tar.gz; fi >SHA256SUMS
