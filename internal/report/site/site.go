// Package site is the front page of a work dir: the state of each project, its releases and its runs. `serve` answers with
// its pages, and `report --site` writes the same as files.
package site

import (
	"context"
	"embed"
	"html/template"
	"io"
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
	// Status is asked on each request.
	Status func(context.Context) Status

	mu sync.Mutex
	// briefs spares each request from reading every run's report. Its keys are the runs' IDs.
	briefs map[string]brief
}

// Status is the state of hookcanary itself.
type Status struct {
	Jobs []Job
	// Running names the work that is under way.
	Running  []string
	Problems []string
}

// Job is a scheduled job, or one that has been run by hand.
type Job struct {
	Name, Project, Schedule, Summary string
	Next, Last                       time.Time
	Overdue, Paused                  bool
}

// view is all that the pages show, as it is at one moment.
type view struct {
	Status
	Now      time.Time
	Projects []*project
	// Runs has the last to finish first.
	Runs    []brief
	Filters []filter
	// runPage ends the address of a run's page. A folder of files has no server to add it.
	runPage string
	// owner tells this work dir's feed from another's.
	owner string
}

// file renders one file of the site.
type file func(io.Writer) error

func (s *Site) read(ctx context.Context, runPage string) *view {
	v := &view{Status: s.Status(ctx), Now: time.Now().UTC(), Runs: s.runs(), runPage: runPage}
	v.owner, _ = s.Work.Owner()
	v.Filters = filtersOf(v.Runs)
	v.readProjects(s.Work)
	return v
}

// RunLink is the address of a run's page.
func (v *view) RunLink(id string) string { return "runs/" + id + "/" + v.runPage }

func page[T any](name string, data T) file {
	return func(w io.Writer) error { return templates.ExecuteTemplate(w, name, data) }
}

// files lists the site by name, but for the runs' own pages.
func (v *view) files() map[string]file {
	all := map[string]file{frontPage: page("front.html", v), "feed.xml": v.feed, "badge.svg": v.badge(v.Projects...)}
	for _, p := range v.Projects {
		all[p.Badge()] = v.badge(p)
		for _, line := range p.Timelines {
			all[line.Page()] = page("releases.html", line)
		}
	}
	for _, f := range v.Filters {
		for n := 1; n <= f.pages(); n++ {
			all[f.Page(n)] = page("runs.html", runList{view: v, Filter: f, Number: n})
		}
	}
	return all
}

// fileName joins names with a mark that none of them can hold.
func fileName(names ...string) string {
	return strings.NewReplacer(":", "~", "/", "~").Replace(strings.Join(names, "~"))
}
