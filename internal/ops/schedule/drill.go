package schedule

import (
	"maps"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

func drillJobs(c *config.Config, zone string) (jobs []Job, err error) {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(c.Schedules.Drills)) {
		entry, place := c.Schedules.Drills[key], "schedules.drills."+key
		job := Job{Name: drill.JobOf(key), When: normal(entry.At), Zone: zone}
		switch _, err := job.Times(); {
		case !profile.ValidName.MatchString(strings.ToLower(key)) || slices.Contains(names, job.Name):
			return nil, c.Source.Errorf(place, "give a name of letters, digits, - and _ that no other drill has")
		case entry.File == "" || job.When == "":
			return nil, c.Source.Errorf(place, "give file and at")
		case slices.Contains(off, job.When):
		case err != nil:
			return nil, c.Source.Errorf(place+".at", "%w", err)
		default:
			jobs = append(jobs, job)
		}
		names = append(names, job.Name)
	}
	return jobs, nil
}

// NeedsSandboxes reports whether a job does Docker's work.
func NeedsSandboxes(job string) bool { return job == stamp.Canary || drill.IsJob(job) }

// NamesWith is Names, and then the drills that are among the entries or the jobs.
func NamesWith(entries []Entry, jobs ...Job) []string {
	names := slices.Clone(Names)
	for _, entry := range entries {
		jobs = append(slices.Clip(jobs), entry.Job)
	}
	for _, job := range jobs {
		if !slices.Contains(names, job.Name) {
			names = append(names, job.Name)
		}
	}
	return names
}
