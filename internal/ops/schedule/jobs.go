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
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Margin is the time that a run gets beyond its deadline, to clean up, report and deliver.
const Margin = 30 * time.Minute

// Job is a job's name with its times.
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

// Setting is what the config says about when one job runs.
type Setting struct {
	// Name is the job's, and its Temporal schedule's ID. Key is the config key of its time, for errors.
	Name, Key string
	// When is the time that the config gives. Default applies if that is empty.
	When, Default string
	// Missing names a config key that the job needs and that is not set. It is empty if the job can run.
	Missing string
}

// Resolve checks the settings, and lists the jobs that are not off. Its errors are usage errors.
func Resolve(c *config.Config, settings []Setting) ([]Job, error) {
	zone, ok := findZone(cmp.Or(strings.TrimSpace(c.Schedules.Timezone), "UTC"))
	if !ok {
		return nil, c.Source.Errorf("schedules.timezone", "%q is not a time zone; give a name such as Europe/Berlin or UTC", c.Schedules.Timezone)
	}
	var jobs []Job
	for _, s := range settings {
		job := Job{Name: s.Name, When: cmp.Or(normal(s.When), s.Default), Zone: zone}
		if slices.Contains(off, job.When) || s.When == "" && s.Missing != "" {
			continue
		}
		if _, err := job.Times(); err != nil {
			return nil, c.Source.Errorf(s.Key, "%w", err)
		}
		if s.Missing != "" {
			return nil, c.Source.Errorf(s.Key, "this job has a time but nothing to do; set %s", s.Missing)
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// findZone returns the zone's name as the database spells it, such as Europe/Berlin for europe/berlin. It refuses "Local", which
// could be another zone on the Temporal server.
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

// Legs lists the release channels that the scheduled canary tests, stable first. CANARY_CHANNEL overrides the config file.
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

// Pick parses the job names given to a flag, and requires each to be among choices. place names the flag in errors.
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

// StampOf returns the name under which a job's run on a release channel is recorded: canary for stable, and canary-beta for beta.
func StampOf(job string, leg result.Channel) string {
	if leg == result.Beta {
		return fmt.Sprintf("%s-%s", job, leg)
	}
	return job
}
