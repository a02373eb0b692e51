package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const discoverySettings = `{"permissions": {"deny": ["Read(.env)", "Read(**/*.pem)", "Bash(curl *)", "Bash(sudo *)", "Bash(npm publish:*)"]}, "hooks": {"PreToolUse": [
{"matcher": "Bash", "hooks": [{"type": "command", "command": "sh \"$CLAUDE_PROJECT_DIR\"/commands.sh"}]},
{"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "sh \"$CLAUDE_PROJECT_DIR\"/files.sh"}]}]}}`

// discovery times `check` with no config on a small repository of a common shape. If BENCH_REPOSITORY names another, that one is
// held to the bound of 30 bare launches.
func discovery(p *product, b *bare) []target {
	edits := 0
	edit := func(context.Context) error {
		edits++
		return errors.Join(p.write("found/.claude/settings.json", discoverySettings),
			p.write("found/commands.sh", "! jq -r .tool_input.command | grep -qE 'git push.*--force|git reset --hard|git clean -f|rm -rf|--no-verify' || exit 2\n"),
			p.write("found/files.sh", fmt.Sprintf("# %d\ncase $(jq -r .tool_input.file_path) in */.env | *.pem | */package-lock.json) exit 2 ;; esac\n", edits)))
	}
	forget := func(ctx context.Context) error {
		return errors.Join(edit(ctx), os.RemoveAll(filepath.Join(p.dir, "work/cache/controls")))
	}
	check := p.timed("check", "found", "--force", p.claude())
	first, again := &work{name: "Discovery, the first time", before: forget, do: check}, &work{name: "Discovery after an edit of one hook", before: edit, do: check}
	bounded := again
	if repository := os.Getenv("BENCH_REPOSITORY"); repository != "" {
		// The check before fills the caches again, which forget has emptied.
		checkIt := p.timed("check", repository, "--force", p.claude())
		bounded = &work{name: "Discovery in " + filepath.Base(repository), before: checkIt, do: checkIt}
	}
	return []target{atMost(1.0/3, again, first), atMost(30, bounded, b.bareLaunch())}
}
