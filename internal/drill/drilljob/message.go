package drilljob

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/ops/job"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// headline counts a drill's cases by verdict, in plain text. A drill has no ledger, so there is no change to report.
func headline(run result.Run) (status message.Status, text string) {
	var counts []string
	for _, each := range []struct {
		verdict result.Verdict
		status  message.Status
	}{{result.Fail, message.Broken}, {result.Error, message.Error}, {result.Inconclusive, message.Inconclusive}, {result.Pass, message.Green}} {
		if n := len(slices.DeleteFunc(slices.Clone(run.CLIs), func(row result.CLI) bool { return row.Verdict != each.verdict })); n > 0 {
			status, counts = cmp.Or(status, each.status), append(counts, fmt.Sprintf("%d %s", n, each.verdict))
		}
	}
	if run.Interrupted {
		counts = append(counts, "cut short, since "+run.Reason)
	}
	if run.Outcome() == result.Inconclusive && status == message.Green {
		status = message.Error
	}
	return status, strings.Join(counts, ", ")
}

func outcome(work workdir.Dir, id string) job.Outcome {
	return job.OutcomeOfReport(work, id, func(run result.Run) string {
		_, text := headline(run)
		return text
	})
}

func post(e job.Ending, send func(message.Message) error) error {
	if e.Crash != nil {
		return send(e.NoReport())
	}
	const most = 5
	run := e.Report
	status, text := headline(run)
	m := message.Message{Status: status, Title: "hookcanary, drill " + run.Drill.Name + ": " + excerpt.Line(text), Footer: e.Footer.Lines(run.ID)}
	rows := slices.Clone(run.CLIs)
	slices.SortStableFunc(rows, func(a, b result.CLI) int { return result.WorstFirst(a.Verdict, b.Verdict) })
	for _, row := range rows[:min(most, len(rows))] {
		if i := slices.IndexFunc(row.Probes, func(p result.Probe) bool { return !p.Verdict.Green() }); i >= 0 {
			cell := row.Probes[i]
			m.Lines = append(m.Lines, message.Format("%s %s at %s (%s)", message.Bold(row.Case), cell.Verdict, message.Code(cell.Name), cell.Reason),
				message.Block(cell.Detail), message.Format("To replay: %s", message.Code(run.Drill.ReplayOf(*row.Variation))))
		}
	}
	for _, warning := range run.Warnings {
		m.Footer = append(m.Footer, message.Warn(message.Code(warning)))
	}
	return send(m)
}
