package site

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report"
)

const (
	runsPerPage = 50
	runsInFront = 10
	// maxProblemRows is the most rows that are not green that a list names for one run.
	maxProblemRows = 6
)

// runSummary is what a list of runs shows of one run.
type runSummary struct {
	ID, Project, Headline string
	Finished              time.Time
	ProblemRows           []result.CLI
	// written is the modification time of the run's report, by which a stale summary is noticed.
	written time.Time
	kind    result.Kind
	labels  []string
	green   bool
}

func summarise(id string, run result.Run, written time.Time) runSummary {
	b := runSummary{ID: id, Project: run.Project, Headline: excerpt.Line(report.Headline(run)), Finished: run.Finished, written: written, kind: run.Kind()}
	if run.Failure != nil {
		b.Headline += " ERROR in " + excerpt.Line(run.Failure.Step) + "."
	}
	for _, row := range run.CLIs {
		if !row.After(result.GapsOnly).Green() && len(b.ProblemRows) < maxProblemRows {
			b.ProblemRows = append(b.ProblemRows, result.CLI{Name: row.Name, Mode: row.Mode, Version: row.Version, Verdict: row.Verdict})
		}
		if b.kind != result.DrillKind && !slices.Contains(b.labels, row.Label()) {
			b.labels = append(b.labels, row.Label())
		}
	}
	b.green = len(b.ProblemRows) == 0 && run.Outcome() == result.Pass
	return b
}

// runs lists the runs that have a report, the last to finish first.
func (s *Site) runs() []runSummary {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries, _ := os.ReadDir(s.Work.Path("runs"))
	current := map[string]runSummary{}
	for _, entry := range entries {
		id := entry.Name()
		if info, err := os.Stat(s.Work.Run(id, evidence.ReportFile)); err != nil {
			continue
		} else if known := s.summaries[id]; known.written.Equal(info.ModTime()) {
			current[id] = known
		} else if run, err := evidence.Load(s.Work.Run(id)); err == nil {
			current[id] = summarise(id, run, info.ModTime())
		}
	}
	s.summaries = current
	return slices.SortedFunc(maps.Values(current), func(a, b runSummary) int { return cmp.Or(b.Finished.Compare(a.Finished), cmp.Compare(b.ID, a.ID)) })
}

// runList is one page of a filter's runs. Number is 0 for the few on the front page.
type runList struct {
	*view
	Filter filter
	Number int
}

// Latest is the front page's list.
func (v *view) Latest() runList { return runList{view: v, Filter: filter{Runs: v.Runs}} }

// Shown are the page's runs.
func (l runList) Shown() []runSummary {
	first, count := (l.Number-1)*runsPerPage, runsPerPage
	if l.Number == 0 {
		first, count = 0, runsInFront
	}
	return l.Filter.Runs[first:min(len(l.Filter.Runs), first+count)]
}

// Pages is the number of the filter's pages.
func (l runList) Pages() int { return l.Filter.pages() }

// Newer is the page before this one, if there is one.
func (l runList) Newer() string { return l.Filter.Page(l.Number - 1) }

// Older is the page after this one, if there is one.
func (l runList) Older() string { return l.Filter.Page(l.Number + 1) }

// runPage renders a run's stored page with a link back to the front page, and with its links to other runs pointed at the site's
// copies.
func (v *view) runPage(id string) file {
	return func(w io.Writer) error {
		content, err := os.ReadFile(v.work.Run(id, report.PageFile))
		if err != nil {
			return err
		}
		// All text in the page is escaped, so only its own markup matches these.
		content = linkToRun.ReplaceAll(content, []byte("${1}"+v.index))
		_, err = w.Write(bytes.Replace(content, []byte("<body>"), []byte(`<body><nav class="back"><a href="../../`+frontPage+`">Back to the front page</a></nav>`), 1))
		return err
	}
}

var linkToRun = regexp.MustCompile(`(<a href="\.\./[^/"]+/)` + regexp.QuoteMeta(report.PageFile))
