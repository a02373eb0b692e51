package site

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report"
)

// maxSections is how many projects the front page shows in full. More than that become a grid, as a fleet does.
const maxSections = 8

type project struct {
	*ledger.Project
	view *view
	// Members are its repositories, if it is a fleet.
	Members []*project
	// timelines is lazy, because it gets slower with each release and only some pages need it.
	timelines func() ([]*timeline, error)
}

// Badge is the file of the project's own badge.
func (p *project) Badge() string { return fileName("badge", p.fileName()) + ".svg" }

// Page is the file of the project's own page.
func (p *project) Page() string { return fileName("project", p.fileName()) + ".html" }

func (p *project) fileName() string {
	if p.Repository == nil {
		return p.Title()
	}
	return p.Name
}

// RunsPage lists the project's runs. It is empty if none is kept.
func (p *project) RunsPage() string { return p.view.filter(selection{byProject: p.Name}).Page(1) }

// Timelines returns the release history of each of the project's CLIs.
func (p *project) Timelines() ([]*timeline, error) { return p.timelines() }

// Link leads to the evidence of a cell. It is empty if that run is no longer kept.
func (p *project) Link(c ledger.Cell) string {
	if !p.view.kept[c.Run] {
		return ""
	}
	return p.view.RunLink(c.Run) + "#" + report.Anchor(c.Case, c.Name)
}

// Columns are the rules and then the probes that any of the project's rows has tried.
func (p *project) Columns() []string { return columnsOf(p.Rows) }

func columnsOf(rows []ledger.Row) []string {
	names := map[string]bool{}
	for _, r := range rows {
		for name, cell := range r.Cells {
			if (!cell.Survey || cell.Red()) && cell.Verdict != result.Skipped {
				names[name] = true
			}
		}
	}
	// Rules have the index -1, and so come first.
	return slices.SortedFunc(maps.Keys(names), func(a, b string) int {
		return cmp.Or(cmp.Compare(slices.Index(profile.Probes, a), slices.Index(profile.Probes, b)), cmp.Compare(a, b))
	})
}

// OnlySurvey reports whether a row was checked with no rules. Its PASS then means only that no safeguard is dead.
func (p *project) OnlySurvey(r ledger.Row) bool {
	for name, cell := range r.Cells {
		if !cell.Survey && name != probe.Hooks && name != probe.Safeguards {
			return false
		}
	}
	return len(r.Cells) > 0
}

// Problem says why the last check of a fleet's repository is incomplete. It is empty if there was no problem, or for any other
// project.
func (p *project) Problem() string {
	if p.Repository == nil {
		return ""
	}
	return p.Repository.Check.Problem
}

func (v *view) readProjects() {
	overview, err := ledger.ReadOverview(v.work, v.Now)
	if err != nil && !slices.ContainsFunc(v.Problems, func(known string) bool { return strings.HasSuffix(known, err.Error()) }) {
		v.Problems = append(v.Problems, err.Error())
	}
	v.byName, v.kept = map[string]*project{}, map[string]bool{}
	for _, each := range overview.Projects {
		p := &project{Project: each, view: v}
		p.timelines = sync.OnceValues(p.readTimelines)
		v.projects, v.byName[p.Name] = append(v.projects, p), p
	}
	for _, p := range v.projects {
		if fleet := v.byName[p.Fleet]; fleet != nil && p.Repository != nil {
			fleet.Members = append(fleet.Members, p)
		}
	}
	v.Runs = slices.DeleteFunc(v.Runs, func(run runSummary) bool {
		return overview.Forgotten[cmp.Or(overview.Renamed[run.Project], run.Project)]
	})
	for i, run := range v.Runs {
		v.kept[run.ID], v.Runs[i].Project = true, cmp.Or(overview.Renamed[run.Project], run.Project)
	}
}

// Title is what the pages call a project.
func (v *view) Title(name string) string {
	if p := v.byName[name]; p != nil {
		return p.Title()
	}
	return name
}

// front is what the front page shows of the projects: a grid for each fleet, and the others in full or as one more grid.
type front struct {
	Grids    []grid
	Sections []*project
}

// Front arranges the projects for the front page.
func (v *view) Front() (f front) {
	var single []*project
	for _, p := range v.projects {
		if len(p.Members) > 0 {
			f.Grids = append(f.Grids, p.Grid())
		}
		if p.Repository == nil && p.Probed {
			single = append(single, p)
		}
	}
	if len(single) > maxSections {
		f.Grids = append(f.Grids, gridOf("Projects", single))
	} else {
		f.Sections = single
	}
	return f
}
