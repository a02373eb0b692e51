package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// FleetHeadline counts a fleet's repositories by verdict, as in "1 FAIL, 9 PASS; 8 unchanged".
func FleetHeadline(f result.Fleet) string {
	counts, gated := map[result.Verdict]int{}, 0
	for _, r := range f.Repositories {
		if counts[r.Verdict]++; r.Gated {
			gated++
		}
	}
	var parts []string
	for _, verdict := range slices.SortedFunc(maps.Keys(counts), result.WorstFirst) {
		parts = append(parts, fmt.Sprint(counts[verdict], " ", verdict))
	}
	text := strings.Join(parts, ", ")
	if gated > 0 {
		text += fmt.Sprintf("; %d unchanged", gated)
	}
	if f.Interrupted {
		text += "; cut short, since " + f.Reason
	}
	return text
}

// FleetText is the terminal's report on a fleet: a line for each repository, worst first, and where to read more.
func FleetText(f result.Fleet, colour bool) string {
	repositories := slices.Clone(f.Repositories)
	slices.SortStableFunc(repositories, func(a, b result.Repository) int { return result.WorstFirst(a.Verdict, b.Verdict) })
	grid := [][]string{{"REPOSITORY", "VERDICT", "CLIS", ""}}
	var details []string
	for _, r := range repositories {
		name := excerpt.Line(r.Name)
		var labels, reasons []string
		for _, row := range r.CLIs {
			if labels = append(labels, row.Label()); !row.After(result.GapsOnly).Green() {
				reasons = append(reasons, row.Label()+": "+strings.Join(wrongCells(row), ", "))
			}
		}
		if r.Gated {
			reasons = append(reasons, "unchanged")
		}
		grid = append(grid, []string{name, string(r.Verdict), strings.Join(labels, ", "), excerpt.Line(strings.Join(reasons, "; "))})
		if r.Problem != "" {
			details = append(details, name+": "+excerpt.Line(r.Problem))
		}
		if r.Run != "" && r.Verdict != result.Pass {
			details = append(details, name+": hookcanary report "+r.Run)
		}
		for _, row := range r.CLIs {
			if len(row.Removed) > 0 {
				details = append(details, name+": "+row.Label()+": "+row.Findings()[0])
			}
		}
	}
	if len(f.Left) > 0 {
		details = append(details, "No longer listed, and taken off the pages: "+excerpt.Line(strings.Join(f.Left, ", ")))
	}
	for _, warning := range f.Warnings {
		details = append(details, "Warning: "+excerpt.Line(warning))
	}
	parts := []string{align(grid, colour), strings.Join(details, "\n"), FleetHeadline(f) + "."}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n\n") + "\n"
}

// wrongCells names the cells that decide the row's verdict, once the vendor's known gaps are waived.
func wrongCells(row result.CLI) (names []string) {
	for _, cell := range row.Probes {
		if cell.After(result.GapsOnly) == row.After(result.GapsOnly) {
			names = append(names, cell.Name)
		}
	}
	return names
}
