package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/canary/traits"
)

// measure gives each CLI's traits in one line, in the order of the table.
func (p *project) measure(names ...string) map[string]string {
	p.t.Helper()
	lines := map[string]string{}
	for _, cli := range decode[traits.Report](p.start("traits", "--json", "--cli", pinned(names...)).exits(0)).CLIs {
		var outcomes []string
		for _, trait := range cli.Traits {
			outcomes = append(outcomes, strings.TrimPrefix(trait.Outcome, "fails "))
		}
		lines[cli.Name] = strings.Join(outcomes, " ")
	}
	return lines
}

func TestTraitsAreMeasuredAndThenReported(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	assert.Equal(t, map[string]string{"claude": "blocks blocks ignored blocks ignored open open open open"}, p.measure("claude"))
	assert.Len(t, p.run(0, "--cli", pinned("claude"), "--probe", "shell").CLIs[0].Traits, 9)
}
