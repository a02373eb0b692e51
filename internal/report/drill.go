package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// drillTable lists the steps of a drill that has one case. With several cases it lists the cases, since a drill can have
// many steps.
func drillTable(rows []result.CLI, colour bool) string {
	grid := [][]string{{"STEP", "VERDICT", "TOOK"}}
	for _, cell := range rows[0].Probes {
		took := ""
		if cell.Verdict != result.Skipped {
			took = seconds(cell.Seconds)
		}
		grid = append(grid, []string{excerpt.Line(cell.Name), string(cell.Verdict), took})
	}
	if len(rows) == 1 {
		return align(grid, colour)
	}
	grid = [][]string{{"CASE", "VERDICT", "TOOK", "SEED", "OPTIONS", "STOPPED AT"}}
	for _, row := range rows {
		var seed, stopped string
		if row.Variation != nil {
			seed = fmt.Sprint(row.Variation.Seed)
		}
		if i := slices.IndexFunc(row.Probes, func(p result.Probe) bool { return !p.Verdict.Green() }); i >= 0 {
			stopped = excerpt.Line(row.Probes[i].Name)
		}
		grid = append(grid, []string{RowName(row), string(row.Verdict), seconds(row.Seconds), seed, options(row), stopped})
	}
	return align(grid, colour)
}

func options(row result.CLI) string {
	var pairs []string
	if row.Variation != nil {
		for _, name := range slices.Sorted(maps.Keys(row.Variation.Options)) {
			pairs = append(pairs, name+"="+row.Variation.Options[name])
		}
	}
	return excerpt.Line(strings.Join(pairs, " "))
}

// Replays gives, for each case of a drill that failed or met an error, the command that runs it again.
func Replays(run result.Run) (lines []string) {
	for _, row := range run.CLIs {
		if run.Drill == nil || row.Variation == nil || row.Verdict != result.Fail && (row.Verdict != result.Error || run.Interrupted) {
			continue
		}
		name := RowName(row)
		if chosen := options(row); chosen != "" {
			name += " (" + chosen + ")"
		}
		lines = append(lines, fmt.Sprintf("To replay %s: %s", name, run.Drill.ReplayOf(*row.Variation)))
	}
	return lines
}
