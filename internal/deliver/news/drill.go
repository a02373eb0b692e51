package news

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// drillHeadline is plain text. A drill has no ledger, so its news is only of this run.
func drillHeadline(run result.Run) (icon, text string) {
	var counts []string
	for _, each := range []struct {
		verdict result.Verdict
		kind    kind
	}{{result.Fail, broke}, {result.Error, errored}, {result.Inconclusive, inconclusive}, {result.Pass, green}} {
		if n := len(slices.DeleteFunc(slices.Clone(run.CLIs), func(row result.CLI) bool { return row.Verdict != each.verdict })); n > 0 {
			icon, counts = cmp.Or(icon, wording[each.kind].icon), append(counts, fmt.Sprintf("%d %s", n, each.verdict))
		}
	}
	if run.Interrupted {
		counts = append(counts, "cut short, since "+run.Reason)
	}
	if run.Outcome() == result.Inconclusive && icon == wording[green].icon {
		icon = wording[errored].icon
	}
	return icon, strings.Join(counts, ", ")
}

func drillSlack(run result.Run, s Setting) notify.Message {
	const most = 5
	icon, text := drillHeadline(run)
	m := notify.Message{Title: fmt.Sprintf("%s *hookcanary, drill %s: %s*", icon, notify.Text(run.Drill.Name), notify.Text(text)), Footer: s.footer(run.ID)}
	rows := slices.Clone(run.CLIs)
	slices.SortStableFunc(rows, func(a, b result.CLI) int { return result.WorstFirst(a.Verdict, b.Verdict) })
	for _, row := range rows[:min(most, len(rows))] {
		if i := slices.IndexFunc(row.Probes, func(p result.Probe) bool { return !p.Verdict.Green() }); i >= 0 {
			cell := row.Probes[i]
			m.Lines = append(m.Lines, fmt.Sprintf("*%s* %s at %s (%s)", notify.Text(row.Case), cell.Verdict, notify.Code(cell.Name), notify.Text(cell.Reason)),
				notify.Block(cell.Detail), "To replay: "+notify.Code(run.Drill.ReplayOf(*row.Variation)))
		}
	}
	for _, warning := range run.Warnings {
		m.Footer = append(m.Footer, ":warning: "+notify.Code(warning))
	}
	return m
}
