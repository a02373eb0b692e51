package trial

import (
	"fmt"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// quickLaunch is the number of tries that take about as long as one more start of a CLI.
const quickLaunch = 24

// failedFirst sets apart some of the tries that failed last time, so that whoever has just edited a hook learns first whether that
// helped. It sets none apart if there are too few tries for that to save time.
func failedFirst(tries []probe.Try, failedLast []string) (again, rest []probe.Try) {
	for _, try := range tries {
		if len(tries) > 2*quickLaunch && len(again) < quickLaunch && try.Launch == "" && try.Action != "" && slices.Contains(failedLast, try.ID) {
			again = append(again, try)
		} else {
			rest = append(rest, try)
		}
	}
	return again, rest
}

// failedTries lists the first of a row's tries that are a FAIL which nothing excuses.
func failedTries(row result.CLI) (ids []string) {
	for _, cell := range row.Probes {
		for _, try := range cell.Tries {
			if len(ids) < quickLaunch && counts(cell, try) {
				ids = append(ids, try.ID)
			}
		}
	}
	return ids
}

func counts(cell result.Probe, try result.Try) bool {
	return try.Verdict == result.Fail && try.VendorGap == "" && cell.After(result.AllWaivers) == result.Fail
}

// logResults logs, for each rule that a launch has tried, its first FAIL, or else that a try which failed last time has passed.
func (t *trial) logResults(tries []probe.Try, records []evidence.Launch) {
	s, version := State{Task: t.task}, t.spec.Installed.Version
	tries = slices.DeleteFunc(slices.Clone(tries), func(try probe.Try) bool { return try.Survey || !t.planned[try.ID] })
	for _, cell := range Waive(s.Case, result.CLI{Version: version, Probes: s.Cells(tries, s.Facts(tries, records), version)}).Probes {
		text := ""
		if i := slices.IndexFunc(cell.Tries, func(try result.Try) bool { return counts(cell, try) }); i >= 0 {
			text = fmt.Sprintf("FAIL %s: %s (%s)", cell.Name, cell.Tries[i].Text, cell.Tries[i].Reason)
		} else if i := slices.IndexFunc(cell.Tries, func(try result.Try) bool {
			return try.Verdict == result.Pass && slices.Contains(s.Case.FailedLast, try.ID)
		}); i >= 0 {
			text = fmt.Sprintf("%s: %s failed last time, and passes now", cell.Name, cell.Tries[i].Text)
		}
		if text != "" {
			progress.LogResult(t.host.Work.Run(s.ID), s.Case.ID, text)
		}
	}
}
