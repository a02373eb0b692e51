//go:build full

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

// routesTable has a line for each probe, and a column for each CLI.
func routesTable(run result.Run) string {
	line := func(name string, text func(result.CLI) string) []string {
		texts := []string{name}
		for _, row := range run.CLIs {
			texts = append(texts, text(row))
		}
		return texts
	}
	words := map[result.Verdict]string{result.Pass: "PASS", result.Fail: "**FAIL**", result.Skipped: "-"}
	lines := [][]string{line("Probe", result.CLI.Label), line("version", func(row result.CLI) string { return row.Version })}
	for _, probe := range run.CLIs[0].Probes {
		lines = append(lines, line("`"+probe.Name+"`", func(row result.CLI) string { return words[row.Cell(probe.Name).Verdict] }))
	}
	return markdownTable(append(lines, line("tools", func(row result.CLI) string { return strings.TrimSuffix(row.Coverage.String(), " tools") })))
}

// unprobedTable has a line for each reason for which a CLI's tools are not probed.
func unprobedTable(run result.Run) string {
	lines := [][]string{{"CLI", "Tools", "Not probed, since"}}
	for _, row := range run.CLIs {
		byReason := map[string][]string{}
		for _, tool := range row.Coverage.Unprobed {
			byReason[row.Coverage.Reasons[tool]] = append(byReason[row.Coverage.Reasons[tool]], tool)
		}
		for _, reason := range slices.Sorted(maps.Keys(byReason)) {
			lines = append(lines, []string{row.Name, fmt.Sprintf("`%s`", strings.Join(byReason[reason], "`, `")), reason})
		}
	}
	return markdownTable(lines)
}
