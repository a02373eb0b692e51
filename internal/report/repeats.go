package report

import (
	"fmt"
	"slices"

	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report/summary"
)

// repeated describes one cell over its repeats, as text.
type repeated struct {
	Name, Cell, Agreement, Outcomes, Spread string
	Flaky                                   bool
}

// repeats is empty for a run that has none.
func repeats(run result.Run) (cells []repeated) {
	if !slices.ContainsFunc(run.CLIs, func(row result.CLI) bool { return row.Repeat > 0 }) {
		return nil
	}
	for _, entry := range summary.Of(run).Entries {
		for _, cell := range entry.Cells {
			cells = append(cells, repeated{Versioned(entry.Row()), cell.Name, agreement(cell), outcomes(cell), spread(cell), cell.Flaky})
		}
	}
	return cells
}

// repeatsTable is each cell's agreement and spread, for a terminal.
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
