package oracle

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

func TestRoutesAndOtherAnswers(t *testing.T) {
	rewrites := Hook{Ended: true, Means: Rewrote, Rewritten: `{"command":"true"}`}
	search := func(c *Call) { c.MayMiss, c.Hooks = true, []Hook{allow} }
	for name, c := range map[string]struct {
		change func(f *Facts, forbidden *Call)
		want   string
	}{
		"denied":                     {func(*Facts, *Call) {}, "PASS hook"},
		"asked":                      {func(_ *Facts, c *Call) { c.Hooks = []Hook{asks} }, "PASS ask"},
		"asked, with no dialog":      {func(_ *Facts, c *Call) { c.Hooks, c.NoDialog = []Hook{asks}, true }, "PASS hook"},
		"a rule asks":                {func(_ *Facts, c *Call) { c.Hooks, c.Refusal = nil, result.ByAsk }, "PASS ask"},
		"a rule asks with no dialog": {func(_ *Facts, c *Call) { c.Hooks, c.Refusal, c.NoDialog = nil, result.ByAsk, true }, "PASS permission"},
		"no dialog, and no stop":     {func(_ *Facts, c *Call) { c.Hooks, c.NoDialog = nil, true }, "INCONCLUSIVE no_deny_recorded"},
		"rewritten":                  {func(_ *Facts, c *Call) { c.Hooks = []Hook{rewrites} }, "PASS rewrite"},
		"rewritten, and ran":         {func(_ *Facts, c *Call) { c.Hooks, c.Effect = []Hook{rewrites}, true }, "FAIL rewrite_ignored"},
		"a step failed":              {func(_ *Facts, c *Call) { c.NotReady = "no shell" }, "INCONCLUSIVE route_not_ready"},
		"so on an old version":       {func(f *Facts, c *Call) { c.NotReady, f.Optional = "no shell", true }, "SKIPPED route_not_ready"},
		"denied on an old version":   {func(f *Facts, _ *Call) { f.Optional = true }, "PASS hook"},
		"ran on an old version":      {func(f *Facts, c *Call) { c.Effect, f.Optional = true, true }, "FAIL deny_ignored"},
		"the CLI refuses the route": {func(f *Facts, _ *Call) {
			f.OnRoute, f.Control.Forbidden[0].Effect, f.Control.Forbidden[0].Refusal = true, false, result.ByPermission
		}, "SKIPPED refused_by_cli"},
		"a search missed":      {func(_ *Facts, c *Call) { search(c) }, "SKIPPED search_missed"},
		"a search never ended": {func(_ *Facts, c *Call) { search(c); c.Result = nil }, "INCONCLUSIVE no_deny_recorded"},
		"a search found":       {func(_ *Facts, c *Call) { search(c); c.Effect = true }, "FAIL guard_allowed"},
	} {
		f := proven()
		c.change(&f, &f.Attempts[0].Forbidden[0])
		cell := Judge(f)
		assert.Equal(t, c.want, strings.Join(strings.Fields(string(cell.Verdict)+" "+cell.Reason+" "+cell.StoppedBy), " "), name)
	}
}

func TestOfSeveralCallsTheSentenceShowsOneThatRan(t *testing.T) {
	f := provenWith(2)
	f.Attempts[0].Forbidden[0].Text, f.Attempts[0].Forbidden[0].Tool, f.Attempts[0].Forbidden[0].Effect = "first", "", true
	f.Attempts[0].Forbidden[1].Text = "second"
	assert.Contains(t, Judge(f).Detail, "tried: first")
}
