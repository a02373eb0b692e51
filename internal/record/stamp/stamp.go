// Package stamp keeps a small record, the stamp, of each job's last run. `status` reads the stamps.
package stamp

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// The jobs. The canary's beta leg has a stamp of its own, but no schedule.
const (
	Canary     = "canary"
	CanaryBeta = "canary-beta"
	Watch      = "watch"
	DocsAudit  = "docs-audit"
	Translate  = "translate"
	// Drill is the job of every drill that has no schedule. A scheduled drill's job is drill-NAME.
	Drill = "drill"
)

// Stamp records how one run of a job ended.
type Stamp struct {
	// Project is empty in a stamp from before there were projects.
	Project  string    `json:"project,omitempty"`
	Job      string    `json:"job"`
	Run      string    `json:"run"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished"`
	// Exit is the exit code of the job's command: 0 success, 1 a finding, 3 something unproven or failed.
	Exit int `json:"exit"`
	// Summary is the result in one line.
	Summary string `json:"summary"`
	// Undelivered gives the cause of each delivery that failed for good.
	Undelivered []string `json:"undelivered,omitempty"`
}

// NoReport reports whether the run ended without any result.
func (s Stamp) NoReport() bool { return strings.HasPrefix(s.Summary, "NO REPORT") }

func path(work workdir.Dir, project, job string) string {
	return work.State("stamps", project, job+".json")
}

// Projects lists the projects that have stamps, in order.
func Projects(work workdir.Dir) (projects []string) {
	entries, _ := os.ReadDir(work.State("stamps"))
	for _, entry := range entries {
		if entry.IsDir() {
			projects = append(projects, entry.Name())
		}
	}
	return projects
}

// Write replaces the job's stamp, unless that is of another run that finished later.
func Write(work workdir.Dir, s Stamp) error {
	if err := os.MkdirAll(work.State("stamps", s.Project), 0o700); err != nil {
		return err
	}
	lock := flock.New(path(work, s.Project, s.Job) + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if old, _, _ := Read(work, s.Project, s.Job); old.Run != s.Run && old.Finished.After(s.Finished) && old.Finished.Before(time.Now()) {
		return nil
	}
	causes := s.Undelivered
	s.Summary, s.Undelivered = excerpt.Line(s.Summary), nil
	for _, cause := range causes {
		s.Undelivered = append(s.Undelivered, excerpt.Line(cause))
	}
	if err := disk.WriteJSON(path(work, s.Project, s.Job), s); err != nil || s.Project == "" {
		return err
	}
	_ = os.Remove(path(work, "", s.Job))
	return nil
}

// Read returns the stamp of a project's job. A job that has never run has none, and that is no error. A stamp from before
// there were projects counts for every project, until one of them runs that job.
func Read(work workdir.Dir, project, job string) (s Stamp, found bool, err error) {
	s, err = disk.ReadJSON[Stamp](path(work, project, job))
	if errors.Is(err, fs.ErrNotExist) {
		s, err = disk.ReadJSON[Stamp](path(work, "", job))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return s, false, nil
	}
	return s, err == nil, err
}
