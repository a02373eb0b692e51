package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

const (
	// otherRules is the heading of the last column, which sums up the rules that have no column: a repository's own, and those
	// beyond maxColumns.
	otherRules = "other rules"
	maxColumns = 25
)

// grid has a line for each project, worst first, and a column for each rule.
type grid struct {
	Title   string
	Columns []string
	Lines   []gridLine
}

type gridLine struct {
	*project
	Verdict result.Verdict
	Note    string
	// Cells has one for each column, with no verdict where no CLI tried the rule.
	Cells []gridCell
	red   int
}

// gridCell is the worst result of one rule, over a project's CLIs.
type gridCell struct {
	Verdict    result.Verdict
	Link, Text string
}

// Grid returns the table of a fleet's repositories by rules.
func (p *project) Grid() grid { return gridOf("Repositories of "+p.Title(), p.Members) }

func gridOf(title string, projects []*project) grid {
	g := grid{Title: title, Columns: sharedColumns(projects)}
	var others []gridCell
	for _, p := range projects {
		line := gridLine{project: p, Verdict: p.Verdict(), Note: p.Problem(), Cells: make([]gridCell, len(g.Columns)+1)}
		for _, r := range p.Rows {
			if line.add(r, g.Columns); p.OnlySurvey(r) {
				line.Note = cmp.Or(line.Note, "a survey, with no rules")
			}
		}
		g.Lines, others = append(g.Lines, line), append(others, line.Cells[len(g.Columns)])
	}
	if slices.ContainsFunc(others, func(c gridCell) bool { return c.Verdict != "" }) {
		g.Columns = append(g.Columns, otherRules)
	}
	slices.SortFunc(g.Lines, func(a, b gridLine) int {
		return cmp.Or(result.WorstFirst(a.Verdict, b.Verdict), b.red-a.red, cmp.Compare(a.Title(), b.Title()))
	})
	return g
}

// sharedColumns returns the rules that a fleet's config applies to every repository. If there are none, it returns all the
// projects' rules and probes.
func sharedColumns(projects []*project) (names []string) {
	var rows []ledger.Row
	for _, p := range projects {
		if rows = append(rows, p.Rows...); p.Repository != nil {
			names = append(names, p.Repository.Check.Rules...)
		}
	}
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) == 0 {
		names = columnsOf(rows)
	}
	return names[:min(len(names), maxColumns)]
}

func (l *gridLine) add(r ledger.Row, columns []string) {
	// If the last check of this repository could not run, show its earlier failures but not its earlier passes.
	unchecked := l.Problem() != "" && l.Repository.Check.Run == ""
	for _, name := range columnsOf([]ledger.Row{r}) {
		cell, i := r.Cells[name], slices.Index(columns, name)
		if i < 0 {
			i = len(columns)
		}
		if cell.Red() {
			l.red++
		}
		if verdict := cell.After(result.GapsOnly); (cell.Red() || !unchecked) && verdict.Worse(cmp.Or(l.Cells[i].Verdict, result.Skipped)) {
			l.Cells[i] = gridCell{Verdict: verdict, Link: l.Link(cell), Text: excerpt.Line(fmt.Sprintf("%s on %s: %s %s", name, r.Label, cell.Verdict, cell.Reason))}
		}
	}
}

// Counts sums up the lines, as in "2 FAIL, 198 PASS".
func (g grid) Counts() string {
	var parts []string
	for rest := g.Lines; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(l gridLine) bool { return l.Verdict != rest[0].Verdict })
		if n < 0 {
			n = len(rest)
		}
		parts, rest = append(parts, fmt.Sprint(n, " ", rest[0].Verdict)), rest[n:]
	}
	return strings.Join(parts, ", ")
}
