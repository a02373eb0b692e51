package site

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/npm"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/versions"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

const (
	// staleAfter is a day more than the gate lets a proof stand.
	staleAfter = 8 * 24 * time.Hour
	// A CLI that its project's runs have left out for this long is no longer in the config.
	leftAfter       = 30 * 24 * time.Hour
	releasesInFront = 12
	// unclaimed stands for the project of rows that are older than projects.
	unclaimed = "earlier"
)

type project struct {
	Name string
	// Columns are the probes and rules of the stable leg's Rows. Beta has the other leg's.
	Columns    []string
	Rows, Beta []row
	Timelines  []*timeline
}

// Badge is the file of the project's own badge.
func (p *project) Badge() string { return fileName("badge", p.Name) + ".svg" }

// row is a CLI as it is now.
type row struct {
	ledger.Row
	Last ledger.Point
	// Verdict is FAIL until the row recovers, whatever its last run showed.
	Verdict result.Verdict
	Stale   bool
	// Survey is set for a repository that has no rules, so that its PASS says only that its hooks start and fire.
	Survey bool
	// Link leads to the last run that probed it, if that is still kept.
	Link string
}

// timeline is one CLI's releases, newest first.
type timeline struct {
	Project, Label string
	Releases       []release
	numbering      npm.Numbering
}

type release struct {
	Version, Reason, Detail, Link string
	Verdict                       result.Verdict
	// Probes are those that the verdict is about, and Gaps the vendor's known gaps, which do not count for it.
	Probes, Gaps []string
	At           time.Time
	Guard        result.Guard
}

// Page is the file that lists all of the timeline's releases.
func (t *timeline) Page() string { return fileName("releases", t.Project, t.Label) + ".html" }

// Latest are the releases on the front page, oldest first.
func (t *timeline) Latest() []release {
	latest := slices.Clone(t.Releases[:min(len(t.Releases), releasesInFront)])
	slices.Reverse(latest)
	return latest
}

// named returns the element of a list that has a name, and appends it if there is none.
func named[T any](list *[]*T, is func(*T) bool, blank T) *T {
	if i := slices.IndexFunc(*list, is); i >= 0 {
		return (*list)[i]
	}
	*list = append(*list, &blank)
	return &blank
}

func (v *view) project(name string) *project {
	name = cmp.Or(name, unclaimed)
	return named(&v.Projects, func(p *project) bool { return p.Name == name }, project{Name: name})
}

func (p *project) timeline(label string) *timeline {
	return named(&p.Timelines, func(t *timeline) bool { return t.Label == label }, timeline{Project: p.Name, Label: label})
}

func (v *view) readProjects(work workdir.Dir) {
	kept := map[string]bool{}
	for _, run := range v.Runs {
		kept[run.ID] = true
	}
	link := func(run, id string) string {
		if !kept[run] {
			return ""
		}
		return v.RunLink(run) + "#case-" + id
	}
	for _, name := range versions.Projects(work) {
		for _, each := range (versions.Record{Work: work, Project: name}).Latest() {
			line := v.project(name).timeline(each.Row.Label())
			line.Releases, line.numbering.Corrections = append(line.Releases, releaseOf(each, link(each.Run, each.Row.Case))), each.Row.Corrections
		}
	}
	for _, leg := range []result.Channel{result.Stable, result.Beta} {
		rows, err := ledger.Rows(work, leg)
		if err != nil {
			v.Problems = append(v.Problems, err.Error())
		}
		for _, each := range rows {
			v.project(each.Project).add(leg, each, v.Now, link)
		}
	}
	for _, p := range v.Projects {
		p.arrange()
	}
	slices.SortFunc(v.Projects, func(a, b *project) int { return cmp.Compare(a.Name, b.Name) })
}

func releaseOf(kept versions.Result, link string) release {
	counted := kept.Row.WithoutGaps()
	r := release{
		Version: counted.Version, Verdict: counted.Verdict, Reason: counted.Reasons(), Detail: counted.Trouble(), Link: link,
		Probes: counted.Tried(), At: kept.At, Guard: kept.Guard,
	}
	for _, cell := range kept.Row.Probes {
		if cell.OpenGap() {
			r.Gaps = append(r.Gaps, cell.Name)
		}
	}
	return r
}

// add takes in a ledger's row. Its history fills in the releases that were probed before there was a record of them.
func (p *project) add(leg result.Channel, from ledger.Row, now time.Time, link func(run, id string) string) {
	last := from.History[len(from.History)-1]
	r := row{Row: from, Last: last, Verdict: last.Verdict, Stale: now.Sub(last.At) > staleAfter}
	for _, cell := range from.Cells {
		r.Survey = r.Survey || cell.Survey
	}
	for name, cell := range from.Cells {
		r.Survey = r.Survey && (cell.Survey || name == probe.Hooks)
	}
	if !last.BrokenSince.IsZero() {
		r.Verdict = result.Fail
	}
	for _, point := range slices.Backward(from.History) {
		if point.Gated || point.Version == "" || point.Verdict == result.Skipped {
			continue
		}
		if point.Version == last.Version && r.Link == "" {
			r.Link = link(point.Run, point.Case)
		}
		if line := p.timeline(from.Label); !slices.ContainsFunc(line.Releases, func(each release) bool { return each.Version == point.Version }) {
			line.Releases = append(line.Releases, release{Version: point.Version, Verdict: point.Verdict, At: point.At, Guard: point.Guard, Link: link(point.Run, point.Case)})
		}
	}
	if leg == result.Stable {
		p.Rows = append(p.Rows, r)
	} else if last.Verdict != result.Skipped {
		p.Beta = append(p.Beta, r)
	}
}

// arrange drops the CLIs that have left the project, chooses the columns, and sorts the timelines.
func (p *project) arrange() {
	var newest time.Time
	for _, r := range p.Rows {
		if r.Last.At.After(newest) {
			newest = r.Last.At
		}
	}
	p.Rows = slices.DeleteFunc(p.Rows, func(r row) bool { return newest.Sub(r.Last.At) > leftAfter })
	names := map[string]bool{}
	for _, r := range p.Rows {
		for name, cell := range r.Cells {
			if !cell.Survey && cell.Verdict != result.Skipped {
				names[name] = true
			}
		}
	}
	// Rules have the index -1, and so come first.
	p.Columns = slices.SortedFunc(maps.Keys(names), func(a, b string) int {
		return cmp.Or(cmp.Compare(slices.Index(profile.Probes, a), slices.Index(profile.Probes, b)), cmp.Compare(a, b))
	})
	slices.SortFunc(p.Timelines, func(a, b *timeline) int { return cmp.Compare(a.Label, b.Label) })
	for _, line := range p.Timelines {
		slices.SortFunc(line.Releases, func(a, b release) int { return line.numbering.Compare(b.Version, a.Version) })
	}
}
