package drill

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// JobOf names the job of a key under schedules.drills.
func JobOf(key string) string { return stamp.Drill + "-" + strings.ToLower(key) }

// IsJob reports whether a job is a scheduled drill.
func IsJob(job string) bool { return strings.HasPrefix(job, JobOf("")) }

func scheduled(c *config.Config, job string) (entry config.ScheduledDrill, found bool) {
	for key, entry := range c.Schedules.Drills {
		if JobOf(key) == job {
			entry.File = fileAt(c.Path(entry.File))
			return entry, true
		}
	}
	return entry, false
}

// jobFor names the job that a run of this file counts for, so that a run by hand or by cron is stamped as that job's.
func jobFor(c *config.Config, file string) string {
	for _, key := range sorted(c.Schedules.Drills) {
		if entry, _ := scheduled(c, JobOf(key)); filepath.Clean(entry.File) == file {
			return JobOf(key)
		}
	}
	return stamp.Drill
}

func (f File) deadline(c *config.Config) time.Duration {
	return f.Timeout.Or(c.Timeouts.Deadline())
}

// Deadline is the limit of one run of a scheduled drill. It ignores a broken file, which the run itself then reports.
func Deadline(c *config.Config, job string) time.Duration {
	var f File
	entry, _ := scheduled(c, job)
	_, _ = yamlfile.Load(entry.File, &f)
	return f.deadline(c)
}
