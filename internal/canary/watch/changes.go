package watch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// ReleaseChange is how one release differs from the one before, in a way that somebody should hear of.
type ReleaseChange struct {
	// Case is the release's row.
	Case, Text string
}

// ReleaseChanges lists each release of a watch's run that broke, recovered, could not be proven, or added a tool.
func ReleaseChanges(p plan.Plan, run result.Run) (all []ReleaseChange) {
	last := map[string]plan.Seen{}
	for label, watched := range p.Watched {
		last[label] = watched.Before
	}
	for _, row := range run.CLIs {
		before := last[row.Label()]
		now := after(before, row)
		last[row.Label()] = now
		add := func(format string, args ...any) {
			all = append(all, ReleaseChange{Case: row.Case, Text: row.Label() + " " + row.Version + " " + fmt.Sprintf(format, args...)})
		}
		switch failing := result.DiffOf(before.Failing, now.Failing); {
		case before.Verdict == "" && !now.Verdict.Green():
			add("is %s", now.Verdict)
		case before.Verdict != "" && now.Verdict != before.Verdict:
			add("is %s, where %s was %s", now.Verdict, before.Version, before.Verdict)
		case len(failing.Added) > 0:
			add("also fails %s", strings.Join(failing.Added, ", "))
		case len(failing.Removed) > 0 && now.Verdict == result.Fail:
			add("no longer fails %s", strings.Join(failing.Removed, ", "))
		}
		// Other probes make a CLI offer other tools. Then only those that its profile does not know are news.
		added := slices.DeleteFunc(slices.Clone(row.Coverage.Unknown), func(tool string) bool { return slices.Contains(before.Tools, tool) })
		if len(before.Tools) > 0 && slices.Equal(before.Tried, now.Tried) {
			added = result.DiffOf(before.Tools, now.Tools).Added
		}
		if len(added) > 0 {
			add("adds tools: %s", strings.Join(added, ", "))
		}
	}
	return all
}

// after is what has been seen once a row has. A row that shows no tools leaves the last ones in place.
func after(before plan.Seen, row result.CLI) plan.Seen {
	seen := plan.Seen{Version: row.Version, Verdict: row.After(result.AllWaivers), Tried: before.Tried, Tools: before.Tools}
	if tools := row.Coverage.Tools(); len(tools) > 0 {
		seen.Tried, seen.Tools = row.Tried(), tools
	}
	for _, cell := range row.Probes {
		if cell.Verdict == result.Fail && cell.Known == "" {
			seen.Failing = append(seen.Failing, cell.Name)
		}
	}
	if seen.Verdict == result.Error {
		if seen.Errors = 1; before.Version == row.Version {
			seen.Errors += before.Errors
		}
	}
	return seen
}
