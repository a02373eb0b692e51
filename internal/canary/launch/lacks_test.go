package launch

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/record/oracle"
)

func TestWhatKeepsAHookFromStarting(t *testing.T) {
	for _, c := range []struct {
		code                    int
		stderr, firstLine, want string
		own                     bool
	}{
		{127, "/usr/bin/env: 'ruby': No such file or directory", "", "the sandbox has no ruby", false},
		{127, "/bin/sh: 1: bun: not found", "", "the sandbox has no bun", false},
		{0, "./h.sh: line 3: yq: command not found\n", "", "the sandbox has no yq", false},
		{127, "/bin/sh: 1: /workspace/h.rb: not found", "#!/usr/bin/ruby -w", "the sandbox has no ruby", false},
		{127, "/bin/sh: 1: /workspace/h.sh: not found", "", "/workspace/h.sh does not exist", true},
		{127, "/bin/sh: 1: /workspace/h.sh: not found", "#!/bin/sh\r", "CRLF line ends", true},
		{126, "/bin/sh: 1: ./h.sh: Permission denied", "", "./h.sh is not executable", true},
		{2, "python3: can't open file '/workspace/h.py': [Errno 2] No such file or directory", "", "/workspace/h.py does not exist", true},
		{1, "Traceback\nModuleNotFoundError: No module named 'yaml'", "", "fetch it with guard.build", false},
		{1, "Error: Cannot find module '/workspace/node_modules/x/cli.js'", "", "fetch it with guard.build", false},
		{127, "bash: /opt/team/h.sh: No such file or directory", "", "the sandbox has no /opt/team/h.sh", false},
		{2, "force pushes are not allowed", "", "", false},
		{2, "cat: .env: No such file or directory", "", "", false},
		{2, "secrets: Permission denied", "", "", false},
	} {
		lack := lackOf(oracle.Hook{ExitCode: c.code, Stderr: c.stderr}, c.firstLine)
		if c.want == "" {
			assert.Nil(t, lack, c.stderr)
		} else if assert.NotNil(t, lack, c.stderr) {
			assert.Contains(t, lack.Problem, c.want)
			assert.Equal(t, c.own, lack.Own, c.stderr)
		}
	}
}

// npx says nothing when it is offline, and exits 127.
func TestASilentExit127IsAMissingCommand(t *testing.T) {
	lack := lackOf(oracle.Hook{ExitCode: 127, Command: "npx some-guard"}, "")
	if assert.NotNil(t, lack) {
		assert.Equal(t, oracle.Lack{Problem: "the hook cannot start: `npx some-guard` ended with exit code 127, which means that a command was not found; " +
			"fetch it with guard.build or guard.packages"}, *lack)
	}
	assert.Nil(t, lackOf(oracle.Hook{ExitCode: 1, Command: "npx some-guard"}, ""))
}
