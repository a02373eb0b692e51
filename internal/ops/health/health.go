// Package health says, from the work dir alone, whether each job runs on time and delivers its results.
package health

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/ops/job"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// A job is overdue once it has missed its time by this much, or by its own interval if that is shorter.
const (
	maxGrace = time.Hour
	minGrace = 5 * time.Second
)

// Report is the document behind `status --json` and /healthz.
type Report struct {
	// Healthy is about hookcanary, and not about the CLIs: a FAIL that was reported on time is healthy.
	Healthy  bool     `json:"healthy"`
	Jobs     []Job    `json:"jobs"`
	Problems []string `json:"problems,omitempty"`
	// Project is empty when the report covers the whole work dir. OtherProjects are those that it leaves out.
	Project       string   `json:"project,omitempty"`
	OtherProjects []string `json:"otherProjects,omitempty"`
	// Unreadable lists the Problems that are about unreadable records, and so concern every project. The rest belong to jobs.
	Unreadable []string `json:"-"`

	stamps ledger.Stamps
}

// Job is one job's state. The canary's run on pre-releases is listed as a job of its own, canary-beta, with the canary's schedule.
type Job struct {
	Name    string `json:"name"`
	Project string `json:"project,omitempty"`
	// Schedule is empty for a job that has only been run by hand.
	Schedule    string       `json:"schedule,omitempty"`
	Next        time.Time    `json:"next,omitzero"`
	Paused      bool         `json:"paused,omitempty"`
	Running     bool         `json:"running,omitempty"`
	Overdue     bool         `json:"overdue"`
	Due         time.Time    `json:"due,omitzero"` // the time that an overdue job missed
	Last        *stamp.Stamp `json:"last,omitempty"`
	Undelivered []string     `json:"undelivered,omitempty"`
}

// Check reports on the config's project, from the work dir. It uses the schedules that `serve` last recorded. If `serve` has
// never run, it uses the times in the config file, and a run by hand or by cron then counts as the scheduled one.
func Check(jobs job.List, c *config.Config, now time.Time) (Report, error) {
	stamps, unread := ledger.ReadStamps(c.Work)
	return check(jobs, c, now, stamps, unread)
}

func check(jobs job.List, c *config.Config, now time.Time, stamps ledger.Stamps, unread error) (Report, error) {
	r := Report{Project: c.Project, Jobs: []Job{}, stamps: stamps}
	roster, served, err := schedule.Roster(c.Work)
	r.unreadable(err)
	r.unreadable(unread)
	projects := stamps.Projects()
	if len(roster) > 0 && roster[0].Project != "" {
		projects, served = append(projects, roster[0].Project), roster[0].Project == c.Project
	}
	slices.Sort(projects)
	r.OtherProjects = slices.DeleteFunc(slices.Compact(projects), func(other string) bool { return other == c.Project })
	if !served {
		if roster, err = configured(jobs, c); err != nil {
			return r, err
		}
	}
	for _, name := range jobs.Names(roster) {
		job := r.jobFromStamp(name)
		if i := slices.IndexFunc(roster, func(e schedule.Entry) bool { return e.Name == name }); i >= 0 {
			tick, err := schedule.LastTick(c.Work, name)
			r.unreadable(err)
			if !served {
				tick = schedule.Tick{}
			}
			if !served && job.Last != nil {
				tick.Ended = job.Last.Finished
			}
			r.unreadable(job.applySchedule(roster[i], tick, now))
		}
		r.add(job)
		if legs := jobs.Find(name).Legs; legs != nil {
			scheduled, _ := legs(c)
			r.addBeta(job, scheduled)
		}
	}
	r.Healthy = len(r.Problems) == 0
	return r, nil
}

// CheckAll is Check for every project of the work dir, for a caller that has no config file to choose one.
func CheckAll(jobs job.List, c *config.Config, now time.Time) (Report, error) {
	all, err := Check(jobs, c, now)
	for _, project := range all.OtherProjects {
		other, _ := check(jobs, &config.Config{Work: c.Work, Project: project}, now, all.stamps, nil)
		other.Jobs = slices.DeleteFunc(other.Jobs, func(job Job) bool { return job.Schedule == "" && job.Last.Project == "" })
		all.Jobs = append(all.Jobs, other.Jobs...)
		for _, problem := range other.Unreadable {
			if !slices.Contains(all.Unreadable, problem) {
				all.Unreadable, all.Problems = append(all.Unreadable, problem), append(all.Problems, problem)
			}
		}
		for _, job := range other.Jobs {
			for _, problem := range job.Problems() {
				all.Problems = append(all.Problems, project+": "+problem)
			}
		}
	}
	all.Project, all.OtherProjects, all.Healthy = "", nil, len(all.Problems) == 0
	return all, err
}

// addBeta adds the job's run on pre-releases, with the schedule of the stable run that it follows. If it last crashed and has been
// turned off since, it is left out, because no later run would clear that problem.
func (r *Report) addBeta(stable Job, legs []result.Channel) {
	beta := r.jobFromStamp(schedule.StampOf(stable.Name, result.Beta))
	if beta.Last != nil && slices.Contains(legs, result.Beta) {
		beta.Schedule, beta.Next, beta.Paused = stable.Schedule, stable.Next, stable.Paused
	}
	superseded := beta.Last != nil && beta.Last.NoReport() && stable.Last != nil && stable.Last.Finished.After(beta.Last.Finished)
	if !superseded || !slices.Equal(legs, []result.Channel{result.Stable}) {
		r.add(beta)
	}
}

// configured lists the jobs to which the config file gives a time. It is used if `serve` has recorded no schedules for the
// project.
func configured(jobs job.List, c *config.Config) ([]schedule.Entry, error) {
	scheduled, err := jobs.Scheduled(c)
	var entries []schedule.Entry
	for _, job := range scheduled {
		if file, err := os.Stat(c.Source.Name); err == nil && jobs.HasOwnTime(c, job.Name) {
			entries = append(entries, schedule.Entry{Job: job, Since: file.ModTime()})
		}
	}
	return entries, err
}

func (r *Report) unreadable(err error) {
	if err != nil {
		problem := "a record cannot be read: " + err.Error()
		r.Problems, r.Unreadable = append(r.Problems, problem), append(r.Unreadable, problem)
	}
}

func (r *Report) jobFromStamp(name string) Job {
	last, found := r.stamps.Of(r.Project, name)
	if !found {
		return Job{Project: r.Project, Name: name}
	}
	return Job{Project: r.Project, Name: name, Last: &last, Undelivered: slices.Clone(last.Undelivered)}
}

func (r *Report) add(job Job) {
	if job.Schedule == "" && job.Last == nil {
		return
	}
	r.Jobs, r.Problems = append(r.Jobs, job), append(r.Problems, job.Problems()...)
}

// Problems lists what is wrong with the job.
func (j Job) Problems() (problems []string) {
	if j.Overdue {
		problems = append(problems, j.overdueText())
	}
	if j.Last != nil && j.Last.NoReport() {
		problems = append(problems, j.Name+" last ended with "+j.Last.Summary)
	}
	for _, cause := range j.Undelivered {
		problems = append(problems, j.Name+" has a failed delivery: "+cause)
	}
	return problems
}

func (j *Job) applySchedule(entry schedule.Entry, tick schedule.Tick, now time.Time) error {
	j.Schedule, j.Paused, j.Running = entry.String(), entry.Paused, now.Before(tick.BusyUntil)
	for _, cause := range tick.Undelivered {
		if !slices.Contains(j.Undelivered, cause) {
			j.Undelivered = append(j.Undelivered, cause)
		}
	}
	times, err := entry.Times()
	if err != nil {
		return err
	}
	if !j.Paused {
		j.Next = times.Next(now).UTC()
	}
	from := entry.Since
	// An end time in the future comes from a wrong clock. Ignore it, or the job could not be overdue until then.
	if tick.Ended.After(from) && tick.Ended.Before(now.Add(maxGrace)) {
		from = tick.Ended
	}
	due := times.Next(from)
	grace := max(minGrace, min(maxGrace, times.Next(due).Sub(due)))
	if j.Overdue = !j.Running && now.After(due.Add(grace)); j.Overdue {
		j.Due = due.UTC()
	}
	return nil
}

func (j Job) overdueText() string {
	text := fmt.Sprintf("%s is overdue: no scheduled run has ended since it was due, at %s", j.Name, j.Due.Format("2006-01-02 15:04 UTC"))
	if j.Paused {
		return text + ", and its schedule is paused"
	}
	return text
}

// OthersOverdue returns a sentence for each overdue job except the named one, which shows them in its reports and messages.
func OthersOverdue(jobs job.List, c *config.Config, name string, now time.Time) []string {
	report, _ := Check(jobs, c, now)
	var late []string
	for _, other := range report.Jobs {
		if other.Overdue && other.Name != name {
			late = append(late, other.overdueText())
		}
	}
	return late
}
