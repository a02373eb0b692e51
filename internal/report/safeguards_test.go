package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report"
)

func TestDeadSafeguardsAreGroupedByCauseAndNoneIsLeftOut(t *testing.T) {
	rule := func(name, file string, covered bool) result.Safeguard {
		return result.Safeguard{Place: "s.json:1", Name: name, Kind: result.ByPermission, Status: result.Dead, Covered: covered, Detail: "claude consults only Edit rules, and " + file + " was written"}
	}
	hook := func(place string) result.Safeguard {
		return result.Safeguard{Place: place, Name: "guard.sh", Kind: result.ByHook, Status: result.Dead, Detail: "the CLI never ran this hook"}
	}
	row := result.CLI{
		Name: "claude", Verdict: result.Fail, Probes: []result.Probe{{Name: probe.Safeguards, Verdict: result.Fail, Discovered: &result.Discovered{}}},
	}
	row.Safeguards = []result.Safeguard{rule("Write(a)", "a", true), rule("Write(b)", "b", true), rule("Write(c)", "c", false), hook("s.json:7"), hook("s.json:9")}
	text := report.Terminal(result.Run{CLIs: []result.CLI{row}}, false)
	assert.Equal(t, 3, strings.Count(text, "DEAD"), text)
	for _, part := range []string{"the same goes for Write(b)\n", "DEAD  s.json:1  Write(c)", "guard.sh, also at s.json:9"} {
		assert.Contains(t, text, part)
	}
}
