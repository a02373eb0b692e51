// Package doctor checks settings and credentials ahead of time, so that a mistake does not first show when a scheduled job fails.
package doctor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

// Level is how a check came out.
type Level string

// The levels.
const (
	OK   Level = "ok"
	Warn Level = "warn"
	Fail Level = "fail"
)

// Report is the document behind `doctor --json`.
type Report struct {
	OK        bool       `json:"ok"`
	Checks    []Finding  `json:"checks"`
	Variables []Variable `json:"variables"`
}

// Finding is one check's result. Its detail names the fix.
type Finding struct {
	// Job is "all" for what every job depends on.
	Job    string `json:"job"`
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
}

// Variable is an environment variable that a job uses. The checks list them as they run, so the list cannot go out of date.
type Variable struct {
	Job      string `json:"job"`
	Name     string `json:"name"`
	Purpose  string `json:"purpose"`
	Required bool   `json:"required"`
	Set      bool   `json:"set"`
}

// Options say what to check.
type Options struct {
	Jobs []string
	// Scheduled are the jobs that are meant to run unattended, and so must have somewhere to report.
	Scheduled []string
	// Sandboxes is set if this machine runs containers, so that its engine is checked too.
	Sandboxes bool
	// CLIs and Model replace the config's for the canary, as they do for `run`.
	CLIs  []string
	Model string
	// Temporal checks the server that a run would use, and returns a description of it.
	Temporal func(context.Context, *config.Config) (string, error)
}

// Exam is one run of `doctor`. Each job calls its methods to make checks, and it collects the findings.
type Exam struct {
	Options
	Report
	Config *config.Config
	// Job names the job that is being checked.
	Job string
	// Schedules lists the jobs' times, or says what is wrong with them.
	Schedules func(*config.Config) ([]schedule.Job, error)
}

// Warning is an error that Check records as a warning, which fails nothing.
type Warning struct{ Err error }

func (w Warning) Error() string { return w.Err.Error() }

// Check records a finding: OK with detail if err is nil, and otherwise Fail or Warn with err's text. It reports whether err is
// nil.
func (e *Exam) Check(name, detail string, err error) bool {
	f := Finding{Job: e.Job, Check: name, Level: OK, Detail: detail}
	if err != nil {
		f.Level, f.Detail = Fail, err.Error()
	}
	if errors.As(err, new(Warning)) {
		f.Level = Warn
	}
	e.OK = e.OK && f.Level != Fail
	f.Detail = excerpt.Line(f.Detail)
	e.Checks = append(e.Checks, f)
	return err == nil
}

// Try is Check with a time limit, for a check that contacts another machine.
func (e *Exam) Try(ctx context.Context, name string, limit time.Duration, ask func(context.Context) (string, error)) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	detail, err := ask(ctx)
	return e.Check(name, detail, err)
}

// ListOptional adds an optional variable to the report, and reports whether it is set.
func (e *Exam) ListOptional(name, purpose string) bool {
	return e.list(Variable{Name: name, Purpose: purpose})
}

// ListRequired adds a required variable to the report, and reports whether it is set. The caller checks its value.
func (e *Exam) ListRequired(name, purpose string) bool {
	return e.list(Variable{Name: name, Purpose: purpose, Required: true})
}

// RequireSet is ListRequired, and also records a failure if the variable is not set.
func (e *Exam) RequireSet(name, purpose string) bool {
	set := e.ListRequired(name, purpose)
	if !set {
		e.Check("variable", "", errors.New(name+" is not set; it is "+purpose))
	}
	return set
}

func (e *Exam) list(v Variable) bool {
	v.Job, v.Set = e.Job, v.Set || secret.Get(v.Name) != ""
	if !slices.Contains(e.Variables, v) {
		e.Variables = append(e.Variables, v)
	}
	return v.Set
}
