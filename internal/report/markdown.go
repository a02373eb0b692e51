package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report/summary"
)

const timeLayout = "2006-01-02 15:04 UTC"

var markup = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@\u200b", "://", `\://`, "www.", `www\.`,
)

// Markdown ignores an underscore inside a word. Leaving it unescaped keeps a reason such as hook_not_called searchable.
var withinWord = regexp.MustCompile(`([a-zA-Z0-9])\\_([a-zA-Z0-9])`)

// Prose escapes text for Markdown, on one line. Nothing in it becomes markup, a link or an @mention.
func Prose(text string) string {
	escaped := markup.Replace(strings.Join(strings.Fields(excerpt.Plain(text)), " "))
	return withinWord.ReplaceAllString(escaped, "${1}_$2")
}

// Fenced wraps text in a Markdown code block, with a fence longer than any run of backticks in the text.
func Fenced(text string) string {
	text = strings.TrimRight(excerpt.Plain(text), "\n")
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "\n" + text + "\n" + fence + "\n"
}

// TableRow returns one line of a Markdown table. It does not escape the cells.
func TableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// TableHead starts a Markdown table.
func TableHead(cells ...string) string {
	return TableRow(cells...) + strings.Repeat("|---", len(cells)) + "|\n"
}

// runFacts lists the name and value pairs at the top of a report, such as Run, Started and Model.
func runFacts(run result.Run) [][2]string {
	facts := [][2]string{{"Run", run.ID}, {"Started", run.Started.UTC().Format(timeLayout)}, {"Took", seconds(run.Finished.Sub(run.Started).Seconds())}}
	facts = append(facts, layoutOf(run).facts...)
	facts = append(facts, [2]string{"Model", run.Model}, [2]string{"hookcanary", run.Build})
	return slices.DeleteFunc(facts, func(fact [2]string) bool { return fact[1] == "" })
}

func seconds(s float64) string { return fmt.Sprintf("%.1f s", s) }

// columns are the names of all the rows' cells, in order.
func columns(rows []result.CLI) (names []string) {
	for _, row := range rows {
		for _, cell := range row.Probes {
			if !slices.Contains(names, cell.Name) {
				names = append(names, cell.Name)
			}
		}
	}
	return names
}

func strong(v result.Verdict) string {
	if v.Green() || v == "" {
		return string(v)
	}
	return "**" + Prose(string(v)) + "**"
}

func markdownHead(b *strings.Builder, run result.Run, title string) {
	fmt.Fprintf(b, "# %s\n\n**%s**\n\n", Prose(title), Prose(Headline(run)))
	if run.Failure != nil {
		fmt.Fprintf(b, "**ERROR** in %s:\n\n%s\n", Prose(run.Failure.Step), Fenced(run.Failure.Message))
	}
	for _, undone := range run.Undone {
		fmt.Fprintf(b, "**NOT DONE:** %s\n\n", Prose(undone))
	}
	for _, fact := range runFacts(run) {
		fmt.Fprintf(b, "- %s: %s\n", fact[0], Prose(fact[1]))
	}
}

func markdownRemarks(b *strings.Builder, run result.Run) {
	if remarks := Remarks(run); len(remarks) > 0 {
		b.WriteString("\n## Remarks\n\n")
		for _, remark := range remarks {
			b.WriteString("- " + Prose(remark) + "\n")
		}
	}
}

func markdown(run result.Run) string {
	var b strings.Builder
	markdownHead(&b, run, Title(run))
	names, head := cellNames(run.CLIs, isProbe), []string{"Name", "Version", "Verdict"}
	for _, name := range names {
		head = append(head, Prose(name))
	}
	if len(run.CLIs) > 0 {
		b.WriteString("\n" + TableHead(append(head, "Notes")...))
	}
	for _, row := range run.CLIs {
		line := []string{Prose(RowName(row)), Prose(row.Version), strong(row.Verdict)}
		for _, name := range names {
			line = append(line, strong(row.Cell(name).Verdict))
		}
		b.WriteString(TableRow(append(line, Prose(strings.Join(Tags(row), ", ")))...))
	}
	for _, row := range run.CLIs {
		if hasDiscovery(row) {
			markdownSafeguards(&b, run, row)
		}
	}
	rules, survey := grids(run.CLIs)
	b.WriteString(markdownGrid(rules) + markdownGrid(survey))
	for _, row := range run.CLIs {
		for _, cell := range mergeAlike(row, func(p result.Probe) bool { return !p.Verdict.Green() && !explainedBySafeguards(row, p) }) {
			fmt.Fprintf(&b, "\n## %s\n\n%s\n", Prose(fmt.Sprintf("%s %s: %s", cell.Verdict, Versioned(row), cell.Name)), Fenced(cell.Reason+": "+failureText(cell)))
			if cell.Known != "" {
				b.WriteString("Known: " + Prose(cell.Known) + "\n\n")
			}
			b.WriteString("Evidence: " + excerpt.CodeSpan(cmp.Or(cell.Evidence, "none")) + "\n")
		}
	}
	markdownRemarks(&b, run)
	return b.String()
}

func markdownSafeguards(b *strings.Builder, run result.Run, row result.CLI) {
	b.WriteString("\n## " + Prose(tally(row)) + "\n\n")
	for _, e := range entriesByCause(row) {
		if e.Label != "" {
			fmt.Fprintf(b, "**%s** %s %s\n\n%s\n", e.Label, Prose(e.Place), Prose(e.Name), Fenced(strings.Join(e.Lines, "\n")))
		}
	}
	for _, line := range generalLines(row) {
		b.WriteString("- " + Prose("In every repository on "+row.Name+": "+line) + "\n")
	}
	for _, line := range safeguardRemarks(run, row) {
		b.WriteString("- " + Prose(line) + "\n")
	}
}

func markdownGrid(grid [][]string) string {
	var b strings.Builder
	for i, line := range grid {
		cells := make([]string, len(line))
		for j, text := range line {
			if cells[j] = Prose(text); text == string(result.Fail) {
				cells[j] = strong(result.Fail)
			}
		}
		if i == 0 {
			b.WriteString("\n" + TableHead(cells...))
		} else {
			b.WriteString(TableRow(cells...))
		}
	}
	return b.String()
}

// Versioned is a row's name with its version, if it has one.
func Versioned(row result.CLI) string { return strings.TrimSpace(RowName(row) + " " + row.Version) }

func summaryMarkdown(run result.Run) string {
	var b strings.Builder
	markdownHead(&b, run, Title(run)+": summary")
	if run.Interrupted {
		b.WriteString("- This summary is partial. The run was interrupted: " + Prose(run.Reason) + "\n")
	}
	b.WriteString("\n" + TableHead("Name", "Cell", "Verdict", "Agreement", "Outcomes", "Seconds: min, median, max", "Folders"))
	for _, entry := range summary.Of(run).Entries {
		folders := excerpt.CodeSpan(entry.Cases[0])
		if n := len(entry.Cases); n > 1 {
			folders += " to " + excerpt.CodeSpan(entry.Cases[n-1])
		}
		for _, cell := range entry.Cells {
			b.WriteString(TableRow(Prose(Versioned(entry.Row())), Prose(cell.Name), strong(cell.Verdict), agreement(cell), Prose(outcomes(cell)), spread(cell), folders))
		}
	}
	markdownRemarks(&b, run)
	return b.String()
}

func agreement(cell summary.Cell) string {
	if cell.Runs == 0 {
		return "not run"
	}
	text := fmt.Sprintf("%d of %d", cell.Outcomes[0].Count, cell.Runs)
	if cell.Flaky {
		text += ", FLAKY"
	}
	return text
}

func outcomes(cell summary.Cell) string {
	var parts []string
	for _, o := range cell.Outcomes {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%d %s %s", o.Count, o.Verdict, o.Reason)))
	}
	return strings.Join(parts, ", ")
}

func spread(cell summary.Cell) string {
	if cell.Seconds == (summary.Spread{}) {
		return ""
	}
	return fmt.Sprintf("%.2f, %.2f, %.2f", cell.Seconds.Min, cell.Seconds.Median, cell.Seconds.Max)
}
