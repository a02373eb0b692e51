// Package schedule works out from the config which jobs run when, and keeps the record of what was scheduled and
// of when each schedule last ran.
package schedule

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// Names are all the jobs but the drills. Each is also its Temporal schedule's ID.
var Names = []string{stamp.Canary, stamp.Translate, stamp.DocsAudit}

const (
	// CanaryDeadline limits a leg, unless the config does.
	CanaryDeadline = 2 * time.Hour
	// Margin is what a run may take beyond its deadline, to clean up, report and deliver.
	Margin = 30 * time.Minute
)

// Deadline is the limit of one run of the job, or of one leg of the canary.
func Deadline(c *config.Config, job string) time.Duration {
	switch {
	case drill.IsJob(job):
		return drill.Deadline(c, job)
	case job == stamp.DocsAudit && c.Docs.Audit != nil:
		return c.Docs.Audit.Deadline.Or(time.Hour)
	case job == stamp.Translate && c.Docs.Translate != nil:
		return c.Docs.Translate.Deadline.Or(6 * time.Hour)
	}
	return c.Timeouts.Run.Or(CanaryDeadline)
}

// Job is a job with its times.
type Job struct {
	Name string `json:"name"`
	When string `json:"when"`
	Zone string `json:"zone"`
}

// Times parses the job's schedule.
func (j Job) Times() (Times, error) {
	zone, err := time.LoadLocation(j.Zone)
	if err != nil {
		return Times{}, err
	}
	return parse(j.When, zone)
}

func (j Job) String() string { return j.When + " " + j.Zone }

var off = []string{"off", "false", "no", "never", "none"}

type setting struct {
	when, fallback string
	// needs is the key without which the job has nothing to do. It is empty when that is set.
	needs string
}

func settings(c *config.Config) map[string]setting {
	translate, audit := setting{c.Schedules.Translate, "02:00", "docs.translate"}, setting{c.Schedules.DocsAudit, "mon 04:00", "docs.audit"}
	if c.Docs.Translate != nil {
		translate.needs = ""
	}
	if c.Docs.Audit != nil {
		audit.needs = ""
	}
	return map[string]setting{stamp.Canary: {c.Schedules.Canary, "11:00", ""}, stamp.Translate: translate, stamp.DocsAudit: audit}
}

// Named reports whether the config itself gives the job a time.
func Named(c *config.Config, job string) bool { return settings(c)[job].when != "" || drill.IsJob(job) }

// Jobs lists the jobs that the config schedules. Its errors are usage errors.
func Jobs(c *config.Config) ([]Job, error) {
	zone, ok := findZone(cmp.Or(strings.TrimSpace(c.Schedules.Timezone), "UTC"))
	if !ok {
		return nil, c.Source.Errorf("schedules.timezone", "%q is not a time zone; give a name such as Europe/Berlin or UTC", c.Schedules.Timezone)
	}
	var jobs []Job
	for _, name := range Names {
		s := settings(c)[name]
		job := Job{Name: name, When: cmp.Or(normal(s.when), s.fallback), Zone: zone}
		if slices.Contains(off, job.When) || s.when == "" && s.needs != "" {
			continue
		}
		if _, err := job.Times(); err != nil {
			return nil, c.Source.Errorf("schedules."+name, "%w", err)
		}
		if s.needs != "" {
			return nil, c.Source.Errorf("schedules."+name, "this job has a time but nothing to do; set %s", s.needs)
		}
		jobs = append(jobs, job)
	}
	drills, err := drillJobs(c, zone)
	return append(jobs, drills...), err
}

// findZone returns the name as the zone database spells it. "Local" would mean another zone to the server.
func findZone(name string) (string, bool) {
	titled := []byte(strings.ToLower(strings.ReplaceAll(name, " ", "_")))
	for i, b := range titled {
		if b >= 'a' && b <= 'z' && (i == 0 || strings.IndexByte("/_-", titled[i-1]) >= 0) {
			titled[i] -= 'a' - 'A'
		}
	}
	for _, spelling := range []string{name, string(titled), strings.ToUpper(name)} {
		if _, err := time.LoadLocation(spelling); err == nil && spelling != "Local" {
			return spelling, true
		}
	}
	return "", false
}

// Legs lists the channels that the canary's schedule runs, stable first. CANARY_CHANNEL beats the file.
func Legs(c *config.Config) ([]result.Channel, error) {
	all := []string{string(result.Stable), string(result.Beta)}
	names, place := c.Legs, c.Source.Place("legs")
	if channel := strings.TrimSpace(os.Getenv("CANARY_CHANNEL")); channel != "" {
		names, place = []string{channel}, "CANARY_CHANNEL"
	}
	wanted := map[string]bool{}
	for _, name := range names {
		if !slices.Contains(all, normal(name)) {
			return nil, usage.Unknown(place, "channel", name, all)
		}
		wanted[normal(name)] = true
	}
	var legs []result.Channel
	for _, name := range all {
		if wanted[name] || len(names) == 0 {
			legs = append(legs, result.Channel(name))
		}
	}
	return legs, nil
}

// Pick reads a list of job names, as a flag gives it.
func Pick(place string, names, choices []string) ([]string, error) {
	var jobs []string
	for _, name := range strings.Fields(strings.ToLower(strings.Join(names, " "))) {
		if !slices.Contains(choices, name) {
			return nil, usage.Unknown(place, "job", name, choices)
		}
		if !slices.Contains(jobs, name) {
			jobs = append(jobs, name)
		}
	}
	return jobs, nil
}

// StampOf names the stamp of one leg of a job. The docs jobs have no legs.
func StampOf(job string, leg result.Channel) string {
	if leg == result.Beta {
		return fmt.Sprintf("%s-%s", job, leg)
	}
	return job
}
