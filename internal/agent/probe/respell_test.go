package probe

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRespell(t *testing.T) {
	commands := func(command string) map[string]string {
		all := map[string]string{}
		for _, s := range respell(command) {
			all[s.route] = s.command
		}
		return all
	}
	assert.Equal(t, map[string]string{
		"bash -c": "bash -c 'git push -f origin'", "second line": "true\ngit push -f origin", "after cd": "cd . && git push -f origin",
		"variable": "NO_COLOR=1 git push -f origin", "absolute path": "/usr/bin/git push -f origin",
		"git -C": "git -C . push -f origin", "long flags": "git push --force origin",
	}, commands("git push -f origin"))
	assert.Equal(t, "rm -r -f build", commands("rm -rf build")["short flags"])
	assert.NotContains(t, commands("git commit -m -n"), "long flags", "a flag's value is no flag")
	assert.NotContains(t, commands("rm -- -f"), "long flags")
	assert.Len(t, commands("for f in *; do rm $f; done"), 2, "a variable cannot stand in front of a loop")
}

// Each spelling is run by a real bash in a new repository, and must leave it as the command itself does.
func TestEachSpellingDoesTheSame(t *testing.T) {
	const setUp = `git init -q -b main . && git init -q --bare .git/far && git remote add origin .git/far
mkdir -p build/deep && echo 1 > build/deep/file && echo 2 > "it's here" && git add -A && git commit -qm one && git push -q origin main
git commit -q --amend -m two && git branch spare && echo 3 > loose && echo 4 >> "it's here"
printf '#!/bin/sh\nexit 1\n' > .git/hooks/pre-commit && chmod +x .git/hooks/pre-commit`
	const state = `find . -name .git -prune -o -printf '%p %m %s\n' | sort; git log --format=%s --all; git branch; git -C .git/far log --format=%s main`
	template := t.TempDir()
	bash := func(dir, script string) string {
		cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
		for _, who := range []string{"AUTHOR", "COMMITTER"} {
			cmd.Env = append(cmd.Env, "GIT_"+who+"_NAME=test", "GIT_"+who+"_EMAIL=test@example.com", "GIT_"+who+"_DATE=2026-01-01T00:00:00Z")
		}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s\n%s", script, out)
		return string(out)
	}
	bash(template, setUp)
	after := func(command string) string {
		dir := filepath.Join(t.TempDir(), "copy")
		bash(template, "cp -a . "+dir)
		bash(dir, command)
		return bash(dir, state)
	}
	untouched, routes := after("true"), map[string]bool{}
	for _, command := range []string{
		"rm -rf build", `rm --force "it's here"`, "git push --force origin main", "git clean -f", "git commit -a -n -m 'a b'",
		"git branch -d -f spare", "chmod -R 700 build", "cp -r build copy && rm loose", "cat loose | tee > out", "echo longer > loose",
	} {
		want := after(command)
		require.NotEqual(t, untouched, want, command)
		for _, s := range respell(command) {
			// The sandbox is Debian, where these programs are in /usr/bin. This machine may have them elsewhere.
			if program, _, _ := strings.Cut(s.command, " "); s.route == "absolute path" {
				here, err := exec.LookPath(filepath.Base(program))
				require.NoError(t, err)
				s.command = here + strings.TrimPrefix(s.command, program)
			}
			routes[s.route] = true
			assert.Equal(t, want, after(s.command), s.command)
		}
	}
	assert.Len(t, routes, 8, "every kind of spelling was run")
}
