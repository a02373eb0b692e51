package audit

import (
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/site"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

// Report is the result of an audit. Its JSON has every key of the audit in failproofai, the suite that this one
// replaces. Paths are relative to the docs folder.
type Report struct {
	// Pages counts the English pages.
	Pages      int    `json:"pages"`
	MaxAgeDays int    `json:"maxAgeDays"`
	Aged       []Aged `json:"aged"`
	// AgeUnknown says why no page could be dated.
	AgeUnknown string   `json:"ageUnknown,omitempty"`
	NavOrphans []string `json:"navOrphans"`
	// NavDangling lists the navigation entries that name no page. NavDanglingAt gives the file and line of each.
	NavDangling    []string  `json:"navDangling"`
	NavDanglingAt  []Finding `json:"navDanglingAt"`
	BrokenLinks    []Finding `json:"brokenLinks"`
	BrokenAssets   []Finding `json:"brokenAssets"`
	BrokenAnchors  []Finding `json:"brokenAnchors"`
	BadFrontmatter []Problem `json:"badFrontmatter"`
	DuplicateKeys  []Problem `json:"duplicateKeys"`
	Drift          []Drift   `json:"drift"`
	// Unchecked lists the folders of generated pages. Links into them could not be checked.
	Unchecked []string `json:"unchecked,omitempty"`
}

// Aged is a page that no commit has touched for too long.
type Aged struct {
	RelPath     string    `json:"relPath"`
	LastChanged time.Time `json:"lastChanged"`
	AgeDays     int       `json:"ageDays"`
}

// Finding is a target that leads nowhere.
type Finding struct {
	RelPath string `json:"relPath"`
	Line    int    `json:"line"`
	Target  string `json:"target"`
}

// Problem is a fault in the text of a page or of the config.
type Problem struct {
	RelPath string `json:"relPath"`
	Line    int    `json:"line"`
	Problem string `json:"problem"`
}

// Drift lists the English pages whose translation into one language is behind.
type Drift struct {
	Lang         string   `json:"lang"`
	Stale        []string `json:"stale"`
	Missing      []string `json:"missing"`
	Untranslated []string `json:"untranslated"`
}

func (d *Drift) add(page string, state cache.State) {
	switch state {
	case cache.Stale:
		d.Stale = append(d.Stale, page)
	case cache.Missing:
		d.Missing = append(d.Missing, page)
	case cache.Untranslated:
		d.Untranslated = append(d.Untranslated, page)
	}
}

// newReport makes every list empty and not nil, so that the JSON has no null.
func newReport(pages, maxAge int) *Report {
	return &Report{
		Pages: pages, MaxAgeDays: maxAge, Aged: []Aged{}, NavOrphans: []string{}, NavDangling: []string{}, NavDanglingAt: []Finding{},
		BrokenLinks: []Finding{}, BrokenAssets: []Finding{}, BrokenAnchors: []Finding{}, BadFrontmatter: []Problem{}, DuplicateKeys: []Problem{}, Drift: []Drift{},
	}
}

// Section is the findings of one kind, a line each. All the uses of one broken target are one finding.
type Section struct {
	Title string
	Lines []string
}

// Sections lists the kinds that have findings, worst first. A clean report has none.
func (r *Report) Sections() []Section {
	var sections []Section
	add := func(title string, n int, line func(int) string) {
		section := Section{Title: title}
		for i := range n {
			section.Lines = append(section.Lines, excerpt.Line(line(i)))
		}
		if n > 0 {
			sections = append(sections, section)
		}
	}
	targets := func(title string, findings []Finding, key func(Finding) string) {
		lines := groupByTarget(findings, key)
		add(title, len(lines), func(i int) string { return lines[i] })
	}
	problems := func(title string, list []Problem) {
		add(title, len(list), func(i int) string { return fmt.Sprintf("%s:%d: %s", list[i].RelPath, list[i].Line, list[i].Problem) })
	}
	problems("Duplicate keys in the config", r.DuplicateKeys)
	targets("Nav entries not on disk", r.NavDanglingAt, func(f Finding) string { return f.Target })
	problems("Unreadable frontmatter", r.BadFrontmatter)
	targets("Links to nothing", r.BrokenLinks, Finding.file)
	targets("Images and imports that do not resolve", r.BrokenAssets, Finding.file)
	targets("Dead fragments", r.BrokenAnchors, func(f Finding) string { return f.file() + "#" + site.Split(f.Target).Fragment })
	add("Pages in no nav", len(r.NavOrphans), func(i int) string { return r.NavOrphans[i] })
	add(fmt.Sprintf("Pages untouched for over %d days", r.MaxAgeDays), len(r.Aged), func(i int) string {
		return fmt.Sprintf("%s: %d days, since %s", r.Aged[i].RelPath, r.Aged[i].AgeDays, r.Aged[i].LastChanged.Format(time.DateOnly))
	})
	driftLines := r.driftLines()
	add("Pages whose translations are behind", len(driftLines), func(i int) string { return driftLines[i] })
	return sections
}

// file is the path in the site that the target names, without its query or fragment. So "/icons.svg#a" and
// "../icons.svg#b" can be the same missing file, while "./logo.png" in two folders is two.
func (f Finding) file() string {
	switch written := site.Split(f.Target).Path; {
	case written == "":
		return "/" + site.Route(f.RelPath)
	case strings.HasPrefix(written, "/"):
		return path.Clean(written)
	default:
		return path.Join("/", path.Dir(f.RelPath), written)
	}
}

// groupByTarget has one line for each target, which gives its first use and counts the others.
func groupByTarget(findings []Finding, key func(Finding) string) []string {
	var targets []string
	uses := map[string][]Finding{}
	for _, f := range findings {
		target := key(f)
		if uses[target] == nil {
			targets = append(targets, target)
		}
		uses[target] = append(uses[target], f)
	}
	var lines []string
	for _, target := range targets {
		group := uses[target]
		line := fmt.Sprintf("%s:%d: %s", group[0].RelPath, group[0].Line, group[0].Target)
		if len(group) > 1 {
			files := map[string]bool{}
			for _, f := range group {
				files[f.RelPath] = true
			}
			line += fmt.Sprintf(" (%d uses in %s)", len(group), count(len(files), "file"))
		}
		lines = append(lines, line)
	}
	return lines
}

// driftLines has one line for each page whose translations are out of date, with all its languages on that line.
func (r *Report) driftLines() []string {
	var pages []string
	states := []string{"stale", "missing", "untranslated"}
	codes := map[string]*[3][]string{}
	for _, drift := range r.Drift {
		for state, list := range [][]string{drift.Stale, drift.Missing, drift.Untranslated} {
			for _, page := range list {
				if codes[page] == nil {
					codes[page], pages = new([3][]string), append(pages, page)
				}
				codes[page][state] = append(codes[page][state], drift.Lang)
			}
		}
	}
	for i, page := range pages {
		var parts []string
		for state, list := range codes[page] {
			if len(list) > 0 {
				parts = append(parts, states[state]+" in "+strings.Join(list, ", "))
			}
		}
		pages[i] = page + ": " + strings.Join(parts, "; ")
	}
	return pages
}

// Findings counts the lines of Sections.
func (r *Report) Findings() int {
	n := 0
	for _, section := range r.Sections() {
		n += len(section.Lines)
	}
	return n
}

// Headline sums the report up.
func (r *Report) Headline() string {
	if n := r.Findings(); n > 0 {
		return fmt.Sprintf("%s in %s", count(n, "finding"), count(r.Pages, "English page"))
	}
	return "no findings in " + count(r.Pages, "English page")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Caveats says what could not be checked.
func (r *Report) Caveats() []string {
	var caveats []string
	if r.AgeUnknown != "" {
		caveats = append(caveats, "Page age is unknown: "+r.AgeUnknown+".")
	}
	if len(r.Unchecked) > 0 {
		caveats = append(caveats, excerpt.Line("Links under /"+strings.Join(r.Unchecked, ", /")+" were not checked: those pages are generated from a description that cannot be read here."))
	}
	return caveats
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	var out strings.Builder
	for _, section := range r.Sections() {
		fmt.Fprintf(&out, "%s (%d)\n  %s\n\n", section.Title, len(section.Lines), strings.Join(section.Lines, "\n  "))
	}
	for _, line := range append(r.Caveats(), "Docs audit: "+r.Headline()+".") {
		out.WriteString(line + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}
