package report

import (
	"fmt"
	"slices"

	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report/summary"
)

// repeatStats is one cell's statistics over the run's repeats, formatted for a table.
type repeatStats struct {
	Name, Cell, Agreement, Outcomes, Spread string
	Flaky                                   bool
}

// repeats returns the statistics of each cell, or nil if the run repeated nothing.
func repeats(run result.Run) (cells []repeatStats) {
	if !slices.ContainsFunc(run.CLIs, func(row result.CLI) bool { return row.Repeat > 0 }) {
		return nil
	}
	for _, entry := range summary.Of(run).Entries {
		for _, cell := range entry.Cells {
			cells = append(cells, repeatStats{Versioned(entry.Row()), cell.Name, agreement(cell), outcomes(cell), spread(cell), cell.Flaky})
		}
	}
	return cells
}

// repeatsTable shows, for a terminal, how often each cell had the same outcome and how long it took.
func repeatsTable(run result.Run) string {
	cells := repeats(run)
	if len(cells) == 0 {
		return ""
	}
	grid := [][]string{{"REPEATS", "CELL", "AGREEMENT", "SECONDS: MIN, MEDIAN, MAX"}}
	for _, cell := range cells {
		grid = append(grid, []string{cell.Name, cell.Cell, cell.Agreement, cell.Spread})
	}
	return align(grid, false)
}

// findings lists the flaky cells, the bisects' results, and the changes since the last green version.
func findings(run result.Run) (lines []string) {
	for _, cell := range repeats(run) {
		if cell.Flaky {
			lines = append(lines, fmt.Sprintf("FLAKY %s: %s: %s.", cell.Name, cell.Cell, cell.Outcomes))
		}
	}
	for _, row := range run.CLIs {
		row.Repeat = 0
		for _, finding := range row.Findings() {
			lines = append(lines, fmt.Sprintf("%s: %s.", Versioned(row), finding))
		}
	}
	return lines
}
