package install_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/sandbox"
)

// Ledgers hold these digests, and docs/evidence.md tells users to repeat them with sha256sum.
func TestAnInstallsDigestsAreThoseOfSha256sum(t *testing.T) {
	t.Parallel()
	const script = `cd; mkdir bin lib
printf '#!/bin/sh\necho 1.0.0\n' >lib/tool; ln -s ../lib/tool bin/tool
printf '#!/bin/sh\nexit 1\n' >bin/node; chmod +x lib/tool bin/node
head -c 3000000 /dev/urandom >large; ln large linked; touch empty; echo x >unreadable; chmod 0 unreadable
for name in 'a space' 'back\slash' $'new\nline' $'carriage\rreturn' $'not-utf8-\xff' 語 Z; do echo "$name" >"$name"; done`
	in, order := newInstaller(t)
	installed, err := in.CLI(t.Context(), order, profile.Install{Script: script, Bin: "tool"}, install.Release{Tag: "latest"})
	require.NoError(t, err)

	box, err := in.Engine.Start(t.Context(), sandbox.Spec{Run: order.Run, Image: order.Image, Mounts: []sandbox.Mount{installed.Mount()}})
	require.NoError(t, err)
	defer box.Remove(t.Context())
	sums, err := command.Succeed(t.Context(), box, command.Spec{Dir: profile.InstallDir, Argv: command.Shell(
		`sha256sum <home/lib/tool; find . -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum`)})
	require.NoError(t, err)
	assert.Equal(t, sums.Stdout, installed.Digest+"  -\n"+installed.Tree+"  -\n")
	assert.Greater(t, installed.Bytes, int64(3_000_000))
}
