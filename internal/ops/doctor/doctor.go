// Package doctor checks, job by job, what would otherwise fail in silence a day later.
package doctor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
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

// Variable is one that a check asked for. The list is made by the checks as they run, so it cannot drift from them.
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
	// Sandboxes is set where Docker's work is done.
	Sandboxes bool
	// Temporal describes the server that would be used.
	Temporal func(context.Context, *config.Config) (string, error)
}

type exam struct {
	Options
	Report
	config *config.Config
	job    string
}

// Run makes the checks. It posts nothing, and changes nothing but the caches.
func Run(ctx context.Context, c *config.Config, o Options) Report {
	e := &exam{Options: o, Report: Report{Variables: []Variable{}}, config: c, job: "all"}
	e.shared(ctx)
	if o.Sandboxes && !slices.Contains(o.Jobs, stamp.Canary) {
		e.job = "sandbox"
		e.probing(ctx)
	}
	for _, e.job = range o.Jobs {
		switch e.job {
		case stamp.Canary:
			e.canary(ctx)
		case stamp.Translate:
			e.translate(ctx)
		case stamp.DocsAudit:
			e.docsAudit(ctx)
		default:
			e.drill()
		}
	}
	e.OK = !slices.ContainsFunc(e.Checks, func(f Finding) bool { return f.Level == Fail })
	return e.Report
}

// warning is a finding that fails nothing.
type warning struct{ error }

// check records a result, and reports whether it was good.
func (e *exam) check(name, detail string, err error) bool {
	f := Finding{Job: e.job, Check: name, Level: OK, Detail: detail}
	if err != nil {
		f.Level, f.Detail = Fail, err.Error()
	}
	if errors.As(err, new(warning)) {
		f.Level = Warn
	}
	f.Detail = excerpt.Line(f.Detail)
	e.Checks = append(e.Checks, f)
	return err == nil
}

// try is check for what asks another machine, and so needs a limit.
func (e *exam) try(ctx context.Context, name string, limit time.Duration, ask func(context.Context) (string, error)) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	detail, err := ask(ctx)
	return e.check(name, detail, err)
}

// may lists an optional variable, and reports whether it is set.
func (e *exam) may(name, purpose string) bool {
	return e.list(Variable{Name: name, Purpose: purpose})
}

// needs lists a required variable, and fails if it is not set.
func (e *exam) needs(name, purpose string) bool {
	set := e.list(Variable{Name: name, Purpose: purpose, Required: true})
	if !set {
		e.check("variable", "", errors.New(name+" is not set; it is "+purpose))
	}
	return set
}

func (e *exam) list(v Variable) bool {
	v.Job, v.Set = e.job, v.Set || secret.Get(v.Name) != ""
	if !slices.Contains(e.Variables, v) {
		e.Variables = append(e.Variables, v)
	}
	return v.Set
}
