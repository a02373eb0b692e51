package bisect

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/npm"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func row(verdicts ...result.Verdict) (r result.CLI) {
	for i, verdict := range verdicts {
		r.Probes = append(r.Probes, result.Probe{Name: []string{"shell", "read"}[i], Verdict: verdict, Reason: "why"})
	}
	return r
}

func version(i int) string { return fmt.Sprintf("1.%d.0", i) }

// search bisects releases that give these rows, and lists those that it tried.
func search(order Order, rows ...result.CLI) (found result.Bisect, tried []string) {
	var versions []string
	for i := range rows {
		versions = append(versions, version(i))
	}
	order.Good, order.Bad = versions[0], versions[len(rows)-1]
	s := Begin(order, npm.Numbering{}.Between(versions, order.Good, order.Bad))
	for next := s.Next(); next != nil; next = s.Next() {
		for _, v := range next {
			s.Note(v, rows[slices.Index(versions, v)])
		}
		tried = append(tried, next...)
	}
	return s.Finding(""), tried
}

func TestTheFindingIsAsNarrowAsTheReleasesAllow(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	for range 500 {
		n := 2 + random.IntN(60)
		broke, duds := 1+random.IntN(n-1), random.IntN(3)
		rows, lastGood, firstBad := make([]result.CLI, n), 0, n-1
		for i := range rows {
			switch {
			case i > 0 && i < n-1 && random.IntN(3) < duds:
				rows[i] = []result.CLI{row(result.Error), row(result.Inconclusive), row(result.Skipped), {}}[random.IntN(4)]
			case i < broke:
				rows[i], lastGood = row(result.Pass), i
			default:
				rows[i], firstBad = row(result.Fail), min(firstBad, i)
			}
		}
		found, tried := search(Order{}, rows...)
		require.Equal(t, []string{version(lastGood), version(firstBad)}, []string{found.LastGood, found.FirstBad})
		require.Len(t, found.Untested, firstBad-lastGood-1)
		require.Equal(t, found.Exact(), found.Problem == "")
		require.Equal(t, []string{version(0), version(n - 1)}, tried[:2], "the ends come first")
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(tried))), len(tried), "none is tried twice")
		if duds == 0 {
			require.LessOrEqual(t, len(tried), 2+bits.Len(uint(n-2)))
		}
	}
}

func TestFindingsInWords(t *testing.T) {
	pass, fail, broken := row(result.Pass), row(result.Fail), row(result.Error)
	changed := Order{GuardChanged: true}
	for want, c := range map[string]struct {
		order Order
		rows  []result.CLI
	}{
		"the bisect found no release: the bad end, 1.2.0, does not fail: it is PASS":                                        {rows: []result.CLI{pass, fail, pass}},
		"the bisect found no release: the bad end, 1.1.0, does not fail: shell is ERROR, why":                               {rows: []result.CLI{pass, broken}},
		"the bisect found no release: the good end, 1.0.0, does not pass what 1.2.0 fails: shell is FAIL, why":              {rows: []result.CLI{fail, pass, fail}},
		"the bisect found no release: the good end, 1.0.0, does not pass what 1.1.0 fails: shell is ERROR, why":             {changed, []result.CLI{broken, fail}},
		"last good 1.0.0; the first bad is 1.1.0 or 1.2.0, since none between could be judged (1.1.0: shell is ERROR, why)": {rows: []result.CLI{pass, broken, fail}},
		"last good 1.2.0; the first bad is 1.3.0 or 1.4.0, since the budget of 3 releases ran out":                          {Order{Releases: 3}, []result.CLI{pass, pass, pass, pass, fail}},
		"last good 1.1.0, first bad 1.2.0": {rows: []result.CLI{row(result.Pass, result.Fail), row(result.Pass, result.Fail), row(result.Fail, result.Fail)}},

		"the guard's change is to blame: 1.0.0 passed under the former guard, and fails shell under this one":                  {changed, []result.CLI{fail, fail, fail}},
		"last good 1.0.0, first bad 1.1.0. The CLI's change is to blame: the guard has changed too, but still blocks on 1.0.0": {changed, []result.CLI{pass, fail}},
		"last good 1.0.0, first bad 1.1.0. Both are to blame: the CLI's change for shell, and the guard's for what now fails on the last green version too": {
			changed, []result.CLI{row(result.Pass, result.Fail), row(result.Fail, result.Fail)},
		},
	} {
		found, _ := search(c.order, c.rows...)
		assert.Equal(t, want, found.String())
	}
}

func TestPreReleasesCountOnlyInTheSeriesOfAnEnd(t *testing.T) {
	published := []string{"0.10.0", "0.9.0", "0.9.0-linux-x64", "0.8.0", "0.11.0-alpha.1", "0.11.0-alpha.1-linux-x64", "0.11.0-alpha.10", "0.11.0"}
	assert.Equal(t, []string{"0.9.0", "0.10.0"}, npm.Numbering{}.Between(published, "0.8.0", "0.11.0"))
	assert.Equal(t, []string{"0.10.0", "0.11.0-alpha.1"}, npm.Numbering{}.Between(published, "0.9.0", "0.11.0-alpha.10"))
}

func TestOpenclawsCorrectionsAreReleasesAndCopilotsAreNot(t *testing.T) {
	published := []string{"1.0.0", "1.1.0-beta.1", "1.1.0-10", "1.1.0-2", "1.1.0", "1.2.0"}
	for cli, want := range map[string][]string{"openclaw": {"1.1.0", "1.1.0-2", "1.1.0-10"}, "copilot": {"1.1.0"}} {
		order, err := Make(&config.Config{}, Options{CLI: cli, Good: "1.0.0", Bad: "1.2.0"}, time.Now())
		require.NoError(t, err)
		assert.Equal(t, want, order.Profile.Install.Numbering().Between(published, order.Good, order.Bad), cli)

		_, err = Make(&config.Config{}, Options{CLI: cli, Good: "1.1.0", Bad: "1.1.0-2"}, time.Now())
		assert.Equal(t, cli == "openclaw", err == nil, "%s: %v", cli, err)
	}

	at := func(v string) result.CLI {
		r := row(result.Fail)
		r.Name, r.Version, r.Verdict, r.Corrections = "openclaw", v, result.Fail, true
		return r
	}
	past := result.Run{CLIs: []result.CLI{at("1.2.0")}, Bisect: &result.Bisect{CLI: "openclaw", FirstBad: "1.1.0-2", Probes: []string{"shell"}}}
	assert.True(t, accounts(past, at("1.1.0-10")))
	assert.False(t, accounts(past, at("1.1.0")), "a correction is not to blame for the release that it corrects")
}

func TestOptionsAsPeopleTypeThem(t *testing.T) {
	order, err := Make(&config.Config{}, Options{CLI: "Codex:Untrusted", Good: " v0.9.0", Bad: "0.10.0"}, time.Now())
	require.NoError(t, err)
	c := order.CaseOf(order.Good)
	assert.Equal(t, []string{"codex-untrusted-0.9.0", "0.9.0"}, []string{c.ID, c.Pin})
	assert.False(t, c.Ledgered || c.Gated)

	for want, options := range map[string]Options{
		"must be older":     {CLI: "codex", Good: "0.10.0", Bad: "0.9.0"},
		"--good takes":      {CLI: "codex", Good: "0.124", Bad: "0.132.0"},
		"--bad takes":       {CLI: "codex", Good: "0.124.0", Bad: "latest"},
		"without a version": {CLI: "codex@0.1.0", Good: "0.1.0", Bad: "0.2.0"},
		"lists no releases": {CLI: "claude:installer", Good: "0.1.0", Bad: "0.2.0"},
		"unknown CLI":       {CLI: "codx", Good: "0.1.0", Bad: "0.2.0"},
	} {
		_, err := Make(&config.Config{}, options, time.Now())
		assert.ErrorContains(t, err, want)
		assert.True(t, usage.Is(err), want)
	}
}

func TestABisectAccountsOnlyForItsOwnBreak(t *testing.T) {
	at := func(v string) result.CLI {
		r := row(result.Fail)
		r.Name, r.Version, r.Verdict = "pi", v, result.Fail
		return r
	}
	red := func(v, green string, since time.Duration) result.CLI {
		r := at(v)
		r.BrokenSince, r.Since = time.Now().Add(since), &result.Since{Version: green}
		return r
	}
	past := result.Run{
		Finished: time.Now(), CLIs: []result.CLI{at("1.3.0"), at("1.5.0")},
		Bisect: &result.Bisect{CLI: "pi", LastGood: "1.2.0", FirstBad: "1.3.0", Probes: []string{"shell"}},
	}
	assert.True(t, accounts(past, at("1.4.0")))
	assert.False(t, accounts(past, at("1.1.0")), "older than the first bad")
	assert.False(t, accounts(past, at("1.9.0")), "newer than any that was tried")
	assert.True(t, accounts(past, red("1.9.0", "1.2.0", -time.Hour)), "red ever since")
	assert.False(t, accounts(past, red("1.9.0", "1.7.0", time.Hour)), "it recovered, and broke again")
}
