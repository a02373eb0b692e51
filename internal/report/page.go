package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

//go:embed templates
var templateFiles embed.FS

// signs gives each verdict a symbol, so that it can be told apart without colour.
var signs = map[result.Verdict]string{result.Pass: "✓", result.Fail: "✕", result.Error: "!", result.Inconclusive: "?", result.Skipped: "–"}

var templates = Templates()

// Templates parses the template of a run's page, and the parts "head" and "verdict", which package site uses too.
func Templates() *template.Template {
	return template.Must(template.New("").Funcs(functions).ParseFS(templateFiles, "templates/*"))
}

var functions = template.FuncMap{
	"sign":     func(v result.Verdict) string { return signs[v] },
	"when":     func(t time.Time) string { return t.UTC().Format(timeLayout) },
	"plain":    excerpt.Plain,
	"title":    Title,
	"headline": Headline,
	"wrong":    wrongTries,
}

type pageView struct {
	result.Run
	About   [][2]string
	Columns []string
	// Rules is a table of rules by CLIs. Survey is a table of actions by CLIs, with the action's text in the first column.
	Rules  [][]cellView
	Survey [][]link
	// Lists has the safeguards of each row for which discovery ran.
	Lists   []listView
	Rows    []rowView
	Remarks []string
	Repeats []repeatStats
	// Stories are the cells' detailed accounts, the worst verdict first.
	Stories []cellView
	Traits  []rowView
	// Tools are the rows that have tool coverage to show.
	Tools []rowView
}

// link is a text that links to the element with this ID. With no ID it is plain text.
type link struct{ Text, ID, Row string }

type listView struct {
	Tally            string
	Entries          []entryView
	General, Remarks []string
}

type entryView struct {
	entry
	ID       string
	Sections []Section
}

func listOf(run result.Run, n int, stories map[string][]Section) listView {
	row := run.CLIs[n]
	list := listView{Tally: tally(row), General: generalLines(row), Remarks: safeguardRemarks(run, row)}
	for i, e := range entries(row) {
		list.Entries = append(list.Entries, entryView{e, fmt.Sprintf("safeguard-%d-%d", n+1, i+1), stories[safeguardKey(i)]})
	}
	return list
}

// surveyLinks builds the survey's table, in which each outcome, such as "blocked", links to the details of its try.
func surveyLinks(rows []result.CLI, stories []cellView) (grid [][]link) {
	for _, line := range surveyLines(rows) {
		links := []link{{Text: line.title()}}
		for n, try := range line.tries {
			each := link{Text: surveyOutcome(try), Row: RowName(rows[n])}
			if i := slices.IndexFunc(stories, func(c cellView) bool { return c.Row == Versioned(rows[n]) && c.Name == line.cell }); i >= 0 {
				if each.ID = stories[i].ID; slices.ContainsFunc(stories[i].Sections, func(c Section) bool { return c.Try == try.ID }) {
					each.ID += "-" + try.ID
				}
			}
			links = append(links, each)
		}
		grid = append(grid, links)
	}
	return grid
}

type rowView struct {
	result.CLI
	Title, Tags string
	// Cells has an entry for each column. The entry is zero if the row did not run that probe.
	Cells   []cellView
	History []result.Moment
}

type cellView struct {
	result.Probe
	ID, Row  string
	Findings []string
	Sections []Section
	// ProvenAt and Proof are set if the row was skipped as unchanged and shows an earlier result. Proof links to this cell in the
	// earlier run, which has the evidence.
	ProvenAt time.Time
	Proof    string
	// Anchor is the same in every run that has the cell, so that other pages can link to it.
	Anchor string
	// Open shows the story expanded. Only the first cell for each CLI, version and reason is, since the others repeat it.
	Open bool
	// Case is the row's ID, set on the one story at which links to the row land: the first that has the row's verdict.
	Case string
}

// Anchor returns the HTML id of a cell in its run's page, or that of the row if cell is empty.
func Anchor(caseID, cell string) string {
	return strings.TrimSuffix("case-"+caseID+"~"+cell, "~")
}

func page(w io.Writer, run result.Run) error {
	view := pageView{Run: run, About: runFacts(run), Columns: cellNames(run.CLIs, isProbe), Remarks: append(Remarks(run), asides(run)...), Repeats: repeats(run)}
	var shown []string
	rules := cellNames(run.CLIs, isRule)
	view.Rules = make([][]cellView, len(rules))
	for i, row := range run.CLIs {
		r := rowView{CLI: row, Title: RowName(row), Tags: strings.Join(Tags(row), ", ")}
		if !slices.ContainsFunc(run.CLIs[:i], func(other result.CLI) bool { return other.Label() == row.Label() }) {
			r.History = run.History[row.Label()]
		}
		stories, linked := Stories(run.Dir, row), false
		if hasDiscovery(row) {
			view.Lists = append(view.Lists, listOf(run, i, stories))
		}
		for j, name := range slices.Concat(view.Columns, rules, cellNames(run.CLIs, isSurvey)) {
			cell := cellView{Probe: row.Cell(name), ID: fmt.Sprintf("cell-%d-%d", i+1, j+1), Row: Versioned(row), Sections: stories[name], ProvenAt: row.ProvenAt}
			if cell.Anchor = Anchor(row.Case, name); row.ProvenIn != "" {
				cell.Proof = "../" + row.ProvenIn + "/" + PageFile + "#" + cell.Anchor
			}
			if way := row.Label() + row.Version + cell.Reason; cell.Name != "" && !cell.Verdict.Green() {
				cell.Open, cell.Findings, shown = !slices.Contains(shown, way), row.Findings(), append(shown, way)
			}
			if !linked && cell.Verdict == row.After(result.GapsOnly) && !cell.VendorGap {
				cell.Case, linked = row.Case, true
			}
			if rule := j - len(view.Columns); rule < 0 {
				r.Cells = append(r.Cells, cell)
			} else if rule < len(rules) {
				view.Rules[rule] = append(view.Rules[rule], cell)
			}
			if cell.Name != "" {
				view.Stories = append(view.Stories, cell)
			}
		}
		if view.Rows = append(view.Rows, r); len(row.Traits) > 0 && row.Repeat <= 1 {
			view.Traits = append(view.Traits, r)
		}
		if row.Coverage.String() != "" && row.Repeat <= 1 {
			view.Tools = append(view.Tools, r)
		}
	}
	view.Survey = surveyLinks(run.CLIs, view.Stories)
	slices.SortStableFunc(view.Stories, func(a, b cellView) int { return result.WorstFirst(a.Verdict, b.Verdict) })
	return templates.ExecuteTemplate(w, "page.html", view)
}
