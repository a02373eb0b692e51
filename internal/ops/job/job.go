// Package job describes a job, such as the canary or the docs audit. Schedules, status, doctor, delivery and verify
// take these descriptions, and so need to know no particular job.
package job

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/ops/doctor"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/internal/report/verify"
)

// Job describes one job, or one family of jobs.
type Job struct {
	// Name is also the ID of the job's schedule, and the name of its stamp.
	Name string
	// Family is set if the config can define any number of these jobs, each called Name-KEY, such as drill-etcd.
	Family bool
	// Sandboxes is set if the job needs Docker. One that does not can be delegated to a worker of its own.
	Sandboxes bool

	// Schedules reads the job's times from the config.
	Schedules func(*config.Config) ([]schedule.Setting, error)
	// Legs lists the release channels (stable, beta) that each scheduled run covers, in order. It is nil for a job that has none.
	Legs func(*config.Config) ([]result.Channel, error)
	// Deadline returns the time limit of one run of the named job, on one release channel.
	Deadline func(c *config.Config, name string) time.Duration

	// Validate, if set, returns the usage error of a config with which the job could never run. `serve` then exits.
	Validate func(*config.Config) error
	// Doctor makes the job's checks. DoctorHost, if set, makes only those that a sandbox worker's host needs.
	Doctor, DoctorHost func(context.Context, *doctor.Exam)
	// Verify checks a run's folder offline. It is nil for a job that leaves no evidence.
	Verify verify.Checks

	// Outcome reads what a run has left in its folder.
	Outcome func(work workdir.Dir, run string) Outcome
	// Post passes the run's message to send, if there is anything to say, and returns send's error.
	Post func(e Ending, send func(message.Message) error) error
	// Issues lists the tracking issues that a run with a result updates. It is nil for a job that keeps none.
	Issues func(Ending) notify.Issues
}

// List is a set of jobs, in the order in which they are shown.
type List []Job

// Find returns the job that a name belongs to, as canary-beta does to canary and drill-etcd to drill. A name that
// belongs to none, which only a hand-written workflow input can give, is taken for the first job's.
func (l List) Find(name string) Job {
	return l[max(0, slices.IndexFunc(l, func(j Job) bool { return name == j.Name || strings.HasPrefix(name, j.Name+"-") }))]
}

// Names lists the jobs that always exist, and then any further ones, such as drill-etcd, that are in others or the roster.
func (l List) Names(roster []schedule.Entry, others ...schedule.Job) []string {
	var names []string
	add := func(name string) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, j := range l {
		if !j.Family {
			add(j.Name)
		}
	}
	for _, other := range others {
		add(other.Name)
	}
	for _, entry := range roster {
		add(entry.Name)
	}
	return names
}

// Delegable names the jobs that `serve` can leave to a worker of their own.
func (l List) Delegable() []string {
	return slices.DeleteFunc(l.Names(nil), l.NeedsSandboxes)
}

// NeedsSandboxes reports whether the named job needs Docker.
func (l List) NeedsSandboxes(name string) bool { return l.Find(name).Sandboxes }

// Scheduled lists the jobs that the config schedules. Its errors are usage errors.
func (l List) Scheduled(c *config.Config) ([]schedule.Job, error) {
	var all []schedule.Setting
	for _, j := range l {
		settings, err := j.Schedules(c)
		if err != nil {
			return nil, err
		}
		all = append(all, settings...)
	}
	return schedule.Resolve(c, all)
}

// HasOwnTime reports whether the config gives the named job a time, and does not leave it at its default.
func (l List) HasOwnTime(c *config.Config, name string) bool {
	settings, _ := l.Find(name).Schedules(c)
	return slices.ContainsFunc(settings, func(s schedule.Setting) bool { return s.Name == name && s.When != "" })
}

// Checks gathers the jobs' checks for verify.Folder.
func (l List) Checks() verify.Checks {
	checks := verify.Checks{}
	for _, j := range l {
		maps.Copy(checks, j.Verify)
	}
	return checks
}

// Doctor checks the machine and the jobs that the options name. It posts nothing, and changes nothing but the caches.
func (l List) Doctor(ctx context.Context, c *config.Config, options doctor.Options) doctor.Report {
	e := &doctor.Exam{Options: options, Report: doctor.Report{OK: true, Variables: []doctor.Variable{}}, Config: c, Job: "all", Schedules: l.Scheduled}
	e.Machine(ctx)
	for _, j := range l {
		if j.DoctorHost != nil && options.Sandboxes && !slices.Contains(options.Jobs, j.Name) {
			e.Job = "sandbox"
			j.DoctorHost(ctx, e)
		}
	}
	for _, e.Job = range options.Jobs {
		l.Find(e.Job).Doctor(ctx, e)
	}
	return e.Report
}
