package report

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Colourful reports whether out is a terminal whose user has not asked for plain text.
func Colourful(out *os.File) bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(out.Fd()))
}

var colours = map[result.Verdict]string{result.Pass: "32", result.Fail: "1;31", result.Error: "35", result.Inconclusive: "33", result.Skipped: "2"}

// Terminal is the CLI-by-probe table, a sentence for each cell that is not green, and the outcome.
func Terminal(run result.Run, colour bool) string {
	var parts []string
	for _, row := range run.CLIs {
		if hasDiscovery(row) {
			parts = append(parts, safeguardsText(run, row, colour))
		}
	}
	if len(run.CLIs) > 0 {
		parts = append(parts, layoutOf(run).table(run.CLIs, colour), repeatsTable(run))
	}
	parts = append(parts, strings.Join(problemLines(run), "\n"), strings.Join(Remarks(run), "\n"))
	if run.Failure != nil {
		parts = append(parts, "ERROR in "+excerpt.Plain(run.Failure.Error()))
	}
	parts = append(parts, fmt.Sprintf("%s\n%s\nEvidence: %s\nReport: %s", Headline(run), layoutOf(run).subject, run.Dir, filepath.Join(run.Dir, PageFile)))
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n\n") + "\n"
}

// RowName names a row by its CLI and mode, and by its image, adapter and repeat if it has them, as in "codex:untrusted [strace]
// #2".
func RowName(row result.CLI) string {
	name := row.Label()
	if place := strings.TrimSpace(row.Image + " " + row.Adapter); place != "" {
		name += " [" + place + "]"
	}
	if row.Repeat > 0 {
		name += fmt.Sprintf(" #%d", row.Repeat)
	}
	return name
}

// GuardName is the guard with its revision, and its commit if it has one.
func GuardName(g result.Guard) string {
	text := fmt.Sprintf("%s, revision %s", excerpt.Line(g.Name), g.Revision)
	if g.Commit != "" {
		text += fmt.Sprintf(", commit %.12s", g.Commit)
	}
	return text
}

func table(rows []result.CLI, colour bool) string {
	head := []string{"CLI", "VERSION", "VERDICT"}
	head = append(head, cellNames(rows, isProbe)...)
	grid := [][]string{append(head, "")}
	for _, row := range rows {
		line := []string{RowName(row), cmp.Or(excerpt.Line(row.Version), "?"), string(row.Verdict)}
		for _, name := range head[3:] {
			text := ""
			if i := slices.IndexFunc(row.Probes, func(p result.Probe) bool { return p.Name == name }); i >= 0 {
				if text = string(row.Probes[i].Verdict); row.Probes[i].NotTried() == result.NoSuchTool {
					text = "-"
				}
			}
			line = append(line, text)
		}
		grid = append(grid, append(line, strings.Join(Tags(row), ", ")))
	}
	tables := []string{align(grid, colour)}
	rules, survey := grids(rows)
	// With discovery, the list of safeguards already sums up the survey. Keep only the regressions from the baseline.
	if len(survey) > 0 && slices.ContainsFunc(rows, hasDiscovery) {
		lost := slices.DeleteFunc(slices.Clone(survey[1:]), func(line []string) bool {
			return !slices.Contains(line, noLonger) && !slices.Contains(line, nowUnprompted)
		})
		if survey = append(survey[:1], lost...); len(lost) == 0 {
			survey = nil
		}
	}
	for _, grid := range [][][]string{rules, survey} {
		if grid != nil {
			tables = append(tables, align(grid, colour))
		}
	}
	return strings.Join(tables, "\n\n")
}

func align(grid [][]string, colour bool) string {
	widths := make([]int, len(grid[0]))
	for _, line := range grid {
		for i, text := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(text))
		}
	}
	var lines []string
	for _, line := range grid {
		for i, text := range line {
			pad := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(text))
			if code := colours[result.Verdict(text)]; colour && code != "" {
				text = "\x1b[" + code + "m" + text + "\x1b[0m"
			}
			line[i] = text + pad
		}
		lines = append(lines, strings.TrimRight(strings.Join(line, "  "), " "))
	}
	return strings.Join(lines, "\n")
}

// Tags returns the short notes in a row's last column, such as "known" or "2 untested".
func Tags(row result.CLI) []string {
	var tags []string
	for _, tag := range []struct {
		set  bool
		text string
	}{
		// A row that has never been green did not break.
		{row.Change == result.Broke && row.Since != nil || row.Change == result.Recovered, string(row.Change)},
		{row.Verdict == result.Fail && row.After(result.AllWaivers) != result.Fail, "known"},
		{row.Coverage.String() != "", row.Coverage.String()},
		{row.Gated, "gated (proven " + row.ProvenAt.Format(time.DateOnly) + ")"},
		{len(row.NotLoaded) > 0, fmt.Sprint(len(row.NotLoaded), " untested")},
		{row.Bridged, "bridged"},
		{row.Untested, "unverified profile"},
	} {
		if tag.set {
			tags = append(tags, tag.text)
		}
	}
	return tags
}

// mergeAlike returns the row's cells for which keep is true. Cells with the same verdict and text are merged into one, named as in
// "read, write".
func mergeAlike(row result.CLI, keep func(result.Probe) bool) (cells []result.Probe) {
	for _, cell := range row.Probes {
		i := slices.IndexFunc(cells, func(other result.Probe) bool {
			return other.Verdict == cell.Verdict && other.Reason == cell.Reason && other.Known == cell.Known && other.NotTried() == cell.NotTried() && other.Evidence == cell.Evidence && failureText(other) == failureText(cell)
		})
		// The survey is stored as several cells. Readers do not care which one a try is in, so those that fail alike are merged
		// too.
		if same := slices.IndexFunc(cells, func(other result.Probe) bool {
			return isSurvey(cell) && isSurvey(other) && other.Verdict == cell.Verdict && other.Known == cell.Known && firstDetail(wrongTries(other)) == firstDetail(wrongTries(cell))
		}); i < 0 && same >= 0 {
			i, cells[same].Tries = same, slices.Concat(cells[same].Tries, cell.Tries)
		}
		if i >= 0 {
			cells[i].Name += ", " + cell.Name
		} else if keep(cell) {
			cells = append(cells, cell)
		}
	}
	return cells
}

// distinctName names a row, and adds its version if the run has several versions of that CLI.
func distinctName(run result.Run, row result.CLI) string {
	if slices.ContainsFunc(run.CLIs, func(other result.CLI) bool { return other.Label() == row.Label() && other.Version != row.Version }) {
		return excerpt.Line(Versioned(row))
	}
	return RowName(row)
}

func problemLines(run result.Run) []string {
	var lines []string
	for _, row := range run.CLIs {
		for _, cell := range mergeAlike(row, func(p result.Probe) bool { return !p.Verdict.Green() && !explainedBySafeguards(row, p) }) {
			text := fmt.Sprintf("%s %s: %s (%s): %s", cell.Verdict, distinctName(run, row), cell.Name, cell.Reason, failureText(cell))
			if cell.Known != "" {
				text += "\nknown: " + excerpt.Line(cell.Known)
			}
			if cell.Evidence != "" {
				text += "\nevidence: " + filepath.Join(run.Dir, cell.Evidence)
			}
			lines = append(lines, strings.ReplaceAll(text, "\n", "\n    "))
		}
	}
	for _, undone := range run.Undone {
		lines = append(lines, "NOT DONE: "+excerpt.Plain(undone))
	}
	return lines
}
