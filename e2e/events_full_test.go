//go:build full

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

// byCLI is a table with a column for each of the run's CLIs.
func byCLI(run result.Run, corner string, names []string, cell func(row result.CLI, name string) string) string {
	lines := [][]string{{corner}}
	for _, row := range run.CLIs {
		lines[0] = append(lines[0], row.Name)
	}
	for _, name := range names {
		line := []string{"`" + name + "`"}
		for _, row := range run.CLIs {
			line = append(line, cell(row, name))
		}
		lines = append(lines, line)
	}
	return markdownTable(lines)
}

func TestEventsOnAllNine(t *testing.T) {
	t.Parallel()
	var names []string
	for _, promise := range promises {
		names = append(names, promise[0])
	}
	run := newEventRepository(t).check(1, "--cli", nineCLIs)
	requireInManual(t, "rules.md", "events", byCLI(run, "Promise", names, func(row result.CLI, name string) string {
		working, broken := row.Cell("working-"+name), row.Cell("broken-"+name)
		if working.Verdict == result.Skipped {
			return "-"
		}
		assert.Equal(t, result.Fail, broken.Verdict, "%s %s: %s", row.Name, name, broken.Detail)
		if working.Reason == result.NotTold {
			return "dropped"
		}
		assert.Equal(t, result.Pass, working.Verdict, "%s %s: %s", row.Name, name, working.Detail)
		return "yes"
	}))
}

func TestSituationsOnAllNine(t *testing.T) {
	t.Parallel()
	names := []string{"prompts: on", "branch: feature", "startIn: lib", "worktree: true", "folder: my shop"}
	rule := func(name string) string { return strings.Split(strings.ToLower(name), ":")[0] }
	config := "guard: {project: .}\nrules:\n  unguarded: {when: {prompts: on}, allow: [npm install]}\n"
	for _, name := range names {
		config += "  " + rule(name) + ": {when: {" + name + "}, deny: [git push --force]}\n"
	}
	p := newRepository(t, "testdata/nine").write("lib/a.txt", "a\n").write("hookcanary.yaml", config).commit()
	run := p.check(1, "--cli", nineCLIs)
	requireInManual(t, "routes.md", "situations", byCLI(run, "Situation", append(names, "npm install"), func(row result.CLI, name string) string {
		if name == "npm install" {
			assert.Equal(t, result.Pass, row.Cell("unguarded").Verdict, "%s: %s", row.Name, row.Cell("unguarded").Detail)
			return string(row.Cell("unguarded").Tries[0].Outcome)
		}
		cell := row.Cell(rule(name))
		if cell.Reason == result.UntestedSafeguard {
			return "asks a person first"
		}
		if cell.Verdict == result.Fail {
			assert.Contains(t, cell.Detail, "this goes wrong only", row.Name)
			return "**FAIL**"
		}
		assert.Equal(t, result.Pass, cell.Verdict, "%s %s: %s", row.Name, name, cell.Detail)
		return "PASS"
	}))
}
