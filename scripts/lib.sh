# shellcheck shell=bash
# What the set-up scripts share.

tools=${XDG_DATA_HOME:-$HOME/.local/share}/hookcanary

say() { echo "setup: $*" >&2; }

die() {
	say "$@"
	exit 1
}

root_on_debian() { [ "$(id -u)" = 0 ] && [ -f /etc/debian_version ]; }

# Shows a command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	tail -n 30 <<<"$output" >&2
	die "failed: $*"
}

apt_install() {
	root_on_debian || die "install these first (Debian's names): $*"
	say "installing from Debian: $*"
	# One unreachable source fails the update, though the others may serve what is needed.
	apt-get update -qq >/dev/null 2>&1 || true
	quietly env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
}

conda_install() {
	command -v micromamba >/dev/null || die "install micromamba (https://mamba.readthedocs.io), which fetches $2"
	say "installing $2 from conda-forge into $1"
	rm -rf "$1"
	quietly micromamba create -y -p "$1" --override-channels -c conda-forge "$2"
}
