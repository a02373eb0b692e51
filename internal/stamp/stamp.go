// Package stamp keeps each job's last exit, so that a job that has gone silent can be told from one that is well.
package stamp

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/hookcanary/hookcanary/internal/excerpt"
	"github.com/hookcanary/hookcanary/internal/jsonfile"
	"github.com/hookcanary/hookcanary/internal/workdir"
)

// The jobs. The canary's beta leg has a stamp of its own, but no schedule.
const (
	Canary     = "canary"
	CanaryBeta = "canary-beta"
	DocsAudit  = "docs-audit"
	Translate  = "translate"
	// Drill is the job of any drill that has no schedule, and starts the name of each that has.
	Drill = "drill"
)

// Stamp is one exit of a job.
type Stamp struct {
	Job      string    `json:"job"`
	Run      string    `json:"run"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished"`
	// Exit is the code that the job's command exits with: 0 well, 1 a finding, 3 something unproven or failed.
	Exit int `json:"exit"`
	// Summary is the result in one line.
	Summary string `json:"summary"`
	// Undelivered gives the cause of each delivery that failed for good.
	Undelivered []string `json:"undelivered,omitempty"`
}

func path(work workdir.Dir, job string) string { return work.State("stamps", job+".json") }

// Write replaces the job's stamp, unless that is of another run that finished later.
func Write(work workdir.Dir, s Stamp) error {
	if err := os.MkdirAll(work.State("stamps"), 0o700); err != nil {
		return err
	}
	lock := flock.New(path(work, s.Job) + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if old, _, _ := Read(work, s.Job); old.Run != s.Run && old.Finished.After(s.Finished) && old.Finished.Before(time.Now()) {
		return nil
	}
	causes := s.Undelivered
	s.Summary, s.Undelivered = excerpt.Line(s.Summary), nil
	for _, cause := range causes {
		s.Undelivered = append(s.Undelivered, excerpt.Line(cause))
	}
	return jsonfile.Write(path(work, s.Job), s)
}

// Read returns the job's stamp. A job that has never run has none, and that is no error.
func Read(work workdir.Dir, job string) (s Stamp, found bool, err error) {
	s, err = jsonfile.Read[Stamp](path(work, job))
	if errors.Is(err, fs.ErrNotExist) {
		return s, false, nil
	}
	return s, err == nil, err
}
