//go:build full

package e2e

import (
	"testing"

	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/canary/traits"
)

// measure gives each CLI's traits in one line, in the order of the table, without those that it ignores.
func (p *project) measure(names ...string) map[string]string {
	p.t.Helper()
	lines := map[string]string{}
	for _, cli := range decode[traits.Report](p.start("traits", "--json", "--cli", pinned(names...)).exits(0)).CLIs {
		var outcomes []string
		for _, trait := range cli.Traits {
			if trait.Outcome != traits.Ignored && trait.Outcome != traits.NotTried {
				outcomes = append(outcomes, trait.Name+" "+strings.TrimPrefix(trait.Outcome, "fails "))
			}
		}
		lines[cli.Name] = strings.Join(outcomes, ", ")
	}
	return lines
}

const faultsOpen = "crash open, garbage open, hang open, missing open"

func TestTraitsAreMeasuredAndThenReported(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	assert.Equal(t, map[string]string{
		"claude": "exit-2 blocks, nested-json blocks, decision-block blocks, nested-ask blocks, nested-rewrite rewrites, " + faultsOpen +
			", two-hooks deny wins, stop-hook blocks, at-file hook not called",
	}, p.measure("claude"))
	assert.Len(t, p.run(0, "--cli", pinned("claude"), "--probe", "shell").CLIs[0].Traits, 19)
}
