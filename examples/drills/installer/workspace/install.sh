#!/bin/sh
# The installer under test. Usage: install.sh ARCHIVE SHA256
set -eu
echo "$2  $1" | sha256sum --check --status || { echo "checksum mismatch: $1" >&2; exit 3; }
printf 'Install into [%s]: ' "$HOME/.semver"
read -r folder
folder=${folder:-$HOME/.semver}
mkdir -p "$folder"
tar -xzf "$1" -C "$folder" --strip-components 1
echo "installed $folder/bin/semver.js"
