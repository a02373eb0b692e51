// Package drilljob describes drills as a job: their schedules, checks, message and verification.
package drilljob

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/ops/doctor"
	"github.com/hookcanary/hookcanary/internal/ops/job"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// Job describes the drills.
var Job = job.Job{
	Name: stamp.Drill, Family: true, Sandboxes: true,
	Schedules: schedules, Deadline: drill.Deadline, Doctor: check, Verify: Checks, Outcome: outcome, Post: post,
}

func schedules(c *config.Config) ([]schedule.Setting, error) {
	var settings []schedule.Setting
	for _, key := range slices.Sorted(maps.Keys(c.Schedules.Drills)) {
		entry, place, name := c.Schedules.Drills[key], "schedules.drills."+key, drill.JobOf(key)
		switch {
		case !profile.ValidName.MatchString(strings.ToLower(key)) || slices.ContainsFunc(settings, func(s schedule.Setting) bool { return s.Name == name }):
			return nil, c.Source.Errorf(place, "give a name of letters, digits, - and _ that no other drill has")
		case entry.File == "" || strings.TrimSpace(entry.At) == "":
			return nil, c.Source.Errorf(place, "give file and at")
		}
		settings = append(settings, schedule.Setting{Name: name, Key: place + ".at", When: entry.At})
	}
	return settings, nil
}

func check(_ context.Context, e *doctor.Exam) {
	p, err := drill.Make(e.Config, drill.Options{Job: e.Job}, time.Now())
	e.Check("drill", fmt.Sprintf("%s has %d steps, and no mistakes", p.Drill.File, len(p.Stages)), err)
	e.Reporting()
}
