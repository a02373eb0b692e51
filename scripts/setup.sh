#!/usr/bin/env bash
# Readies this machine for hookcanary: a Docker engine, a base image, the temporal CLI and the per-user settings.
# It changes nothing that already works, and says what it installs before it does.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

settings=${XDG_CONFIG_HOME:-$HOME/.config}/hookcanary/config.yaml
local_base=hookcanary-base:local
node_version=24.16

engine_up() { docker version >/dev/null 2>&1; }

# An engine that this script starts has no bridge, so that it leaves the machine's networking alone.
engine_has_bridge() { docker network inspect bridge >/dev/null 2>&1; }

ensure_engine() {
	engine_up && return
	if [ -n "${DOCKER_HOST:-}" ]; then
		die "no Docker engine answers at DOCKER_HOST=$DOCKER_HOST. Start it, or unset DOCKER_HOST."
	fi
	root_on_debian || die "no Docker engine answers. Install Docker Engine or Docker Desktop" \
		"(https://docs.docker.com/get-docker/), start it, and check that 'docker version' works for your user."
	command -v dockerd >/dev/null || apt_install docker.io
	local log=/var/log/hookcanary-dockerd.log
	say "starting a Docker engine on the default socket (log: $log)"
	# A pid file left by a killed engine can name a process that is now something else.
	if ! grep -qsx dockerd "/proc/$(cat /var/run/docker.pid 2>/dev/null)/comm"; then
		rm -f /var/run/docker.pid /var/run/docker/containerd/containerd.pid
	fi
	setsid -f dockerd --iptables=false --ip-forward=false --ip-masq=false --bridge=none </dev/null >"$log" 2>&1
	for _ in $(seq 240); do
		engine_up && return
		sleep 0.5
	done
	tail -n 20 "$log" >&2
	die "the Docker engine did not start; its log is $log"
}

ensure_local_base() {
	docker image inspect "$local_base" >/dev/null 2>&1 && return
	root_on_debian || die "this engine has no bridge network, so the base image is built locally, which takes root on Debian." \
		"Or name an image that has Node $node_version or later as sandbox.image in $settings."
	command -v debootstrap >/dev/null || apt_install debootstrap
	say "building the base image $local_base from Debian's packages and Node $node_version"
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	local root=$scratch/root
	quietly debootstrap --variant=minbase --include=bzip2,ca-certificates,curl,git,jq,procps,python3,ripgrep,strace bookworm "$root"
	conda_install "$scratch/node" "nodejs=$node_version"
	cp -a "$scratch/node" "$root/opt/node"
	ln -s /opt/node/bin/node /opt/node/bin/npm /opt/node/bin/npx "$root/usr/local/bin/"
	rm -rf "$root"/var/cache/apt/archives/*.deb "$root/opt/node/include"
	: >"$root/etc/resolv.conf"
	: >"$root/etc/hostname"
	tar -C "$root" -c . | docker import - "$local_base" >/dev/null
}

# Debian has no uv, and the sandbox image's own way to get it needs PyPI, which such a machine may not reach.
ensure_uv_in_base() {
	docker run --rm --network none "$local_base" uv --version >/dev/null 2>&1 && return
	conda_install "$tools/uv" uv
	say "adding uv to the base image $local_base"
	printf 'FROM %s\nCOPY uv uvx /usr/local/bin/\n' "$local_base" >"$tools/uv/bin/Dockerfile"
	quietly env DOCKER_BUILDKIT=0 docker build -t "$local_base" "$tools/uv/bin"
	rm -rf "$tools/uv"
}

ensure_temporal() {
	temporal --version >/dev/null 2>&1 && return
	temporal_binary=$tools/temporal/bin/temporal
	if ! "$temporal_binary" --version >/dev/null 2>&1; then
		command -v micromamba >/dev/null || die "the temporal CLI is missing. Install it ('brew install temporal', or see" \
			"https://docs.temporal.io/cli), or install micromamba and run this again."
		conda_install "$tools/temporal" temporalio-cli=1.7.0
	fi
	# The manual's temporal commands work as typed only when it is on PATH.
	if [ -w /usr/local/bin ]; then
		say "linking /usr/local/bin/temporal"
		ln -sf "$temporal_binary" /usr/local/bin/temporal
	fi
}

quoted() { printf "'%s'" "${1//\'/\'\'}"; }

# Settings that exist are the user's own, and stay.
write_settings() {
	[ -e "$settings" ] && return
	local sandbox=() registry
	if ! engine_has_bridge; then
		sandbox+=("image: $local_base" "installNetwork: host")
		say "this engine has no bridge, so installs and builds (never launches) will use the host's network"
	fi
	if [ -f "${SSL_CERT_FILE:-}" ]; then
		sandbox+=("caBundle: $(quoted "$SSL_CERT_FILE")")
	fi
	[ ${#sandbox[@]} -eq 0 ] && [ -z "${temporal_binary:-}" ] && return
	if registry=$(npm config get registry 2>/dev/null) && [[ $registry == http* && $registry != *@* ]]; then
		sandbox+=("registry: $(quoted "$registry")")
	fi
	say "writing $settings"
	mkdir -p "$(dirname "$settings")"
	{
		echo "# This machine's settings for hookcanary. A project's hookcanary.yaml is layered over them."
		if [ ${#sandbox[@]} -gt 0 ]; then
			echo "sandbox:"
			printf '  %s\n' "${sandbox[@]}"
		fi
		if [ -n "${temporal_binary:-}" ]; then
			printf 'temporal:\n  binary: %s\n' "$(quoted "$temporal_binary")"
		fi
	} >"$settings"
}

ensure_engine
ensure_temporal
if ! engine_has_bridge && { [ ! -e "$settings" ] || grep -qF "$local_base" "$settings"; }; then
	ensure_local_base
	ensure_uv_in_base
fi
write_settings
