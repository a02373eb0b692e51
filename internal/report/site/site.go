// Package site renders the web pages of a work dir: the state of each project, its releases and its runs. `serve` serves them over
// HTTP, and `report --site` writes them as files.
package site

import (
	"context"
	"embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/internal/report"
)

const frontPage = "index.html"

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(report.Templates().ParseFS(templateFiles, "templates/*"))

// Site renders one work dir.
type Site struct {
	Work workdir.Dir
	// Status is called for each request.
	Status func(context.Context) Status

	mu sync.Mutex
	// summaries is a cache by run ID, so that a request need not read every run's report.
	summaries map[string]runSummary
}

// Status is the state of hookcanary itself.
type Status struct {
	Jobs []Job
	// Running names the work that is under way.
	Running []string
	// Problems concern every project.
	Problems []string
}

// Job is a scheduled job, or one that has been run by hand.
type Job struct {
	Name, Project, Schedule, Summary string
	Next, Last                       time.Time
	Overdue, Paused                  bool
	// Problems concern only the job's project.
	Problems []string
}

// view is all that the pages show, as it is at one moment.
type view struct {
	Status
	Now      time.Time
	work     workdir.Dir
	projects []*project
	byName   map[string]*project
	// Runs are the stored runs, newest first, and kept is the set of their IDs.
	Runs []runSummary
	kept map[string]bool
	// index is appended to the address of a run's page: "index.html" in a static folder, and "" when served.
	index string
}

// file renders one file of the site.
type file func(io.Writer) error

func (s *Site) read(ctx context.Context, index string) *view {
	v := &view{Status: s.Status(ctx), Now: time.Now().UTC(), work: s.Work, Runs: s.runs(), index: index}
	v.readProjects()
	return v
}

// AllProblems are hookcanary's own, and then those of each project's jobs.
func (v *view) AllProblems() []string {
	all := slices.Clone(v.Problems)
	for _, job := range v.Jobs {
		for _, problem := range job.Problems {
			all = append(all, v.Title(job.Project)+": "+problem)
		}
	}
	return all
}

// RunLink is the address of a run's page.
func (v *view) RunLink(id string) string { return "runs/" + id + "/" + v.index }

func page[T any](name string, data T) file {
	return func(w io.Writer) error { return templates.ExecuteTemplate(w, name, data) }
}

// files maps each of the site's file names to its renderer, except for the runs' own pages. If only names a file, groups of pages
// that are slow to list and cannot hold it are skipped.
func (v *view) files(only string) (map[string]file, error) {
	wanted := func(names ...string) bool {
		return only == "" || strings.HasPrefix(only, fileName(append(names, "")...))
	}
	all := map[string]file{frontPage: page("front.html", v), "feed.xml": v.feed, "badge.svg": badge(v.Standing)}
	for _, p := range v.projects {
		if !p.Probed && p.Repository == nil && len(p.Members) == 0 {
			continue
		}
		if all[p.Badge()], all[p.Page()] = badge(p.Standing), page("project.html", p); !wanted("releases", p.fileName()) {
			continue
		}
		lines, err := p.Timelines()
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			all[line.Page()] = page("releases.html", line)
		}
	}
	if wanted("runs") {
		for _, f := range v.filters() {
			for n := 1; n <= f.pages(); n++ {
				all[f.page(n)] = page("runs.html", runList{view: v, Filter: f, Number: n})
			}
		}
	}
	return all, nil
}

// fileName joins names with "~", and replaces ":" and "/" with it too, as in "releases~shop~codex~untrusted".
func fileName(names ...string) string {
	return strings.NewReplacer(":", "~", "/", "~").Replace(strings.Join(names, "~"))
}
