package message

import (
	"cmp"
	"strconv"
	"time"
)

// Footer is the end of every message: hookcanary's version and age, the run's ID, and any overdue jobs.
type Footer struct {
	Now time.Time
	// Link is the run in Temporal's web UI, if there is one.
	Link string
	// Build and Built are hookcanary's own version and date. A zero date counts as stale.
	Build      string
	Built      time.Time
	StaleAfter time.Duration
	// Overdue has a sentence for each other job that has missed its time.
	Overdue []string
}

// Lines is the footer of a message about a run.
func (f Footer) Lines(run string) []Line {
	build := Format("hookcanary %s", Code(f.Build))
	switch age := f.Now.Sub(f.Built); {
	case f.Built.IsZero():
		build = Warn(Format("%s is STALE, for its age cannot be read; deploy a stamped build", build))
	case age > f.StaleAfter:
		build = Warn(Format("%s is STALE, at %s old; deploy a newer build", build, Age(age)))
	default:
		build = Format("%s, %s old", build, Age(age))
	}
	lines := []Line{build, Format("Run %s", Code(run))}
	if f.Link != "" {
		lines[1] = Format("%s · %s", lines[1], Link(f.Link, "open in Temporal"))
	}
	for _, late := range f.Overdue {
		lines = append(lines, Format("%s %s", Icon(Overdue), late))
	}
	return lines
}

// ShortHash is the first 12 characters of a commit or a revision.
func ShortHash(hash string) string { return cmp.Or(hash[:min(12, len(hash))], "unknown") }

// Age is a length of time in its largest whole unit, such as "3 days".
func Age(d time.Duration) string {
	count := func(n time.Duration, unit string) string {
		if n != 1 {
			unit += "s"
		}
		return strconv.Itoa(int(n)) + " " + unit
	}
	switch {
	case d >= 48*time.Hour:
		return count(d/(24*time.Hour), "day")
	case d >= 2*time.Hour:
		return count(d/time.Hour, "hour")
	case d >= 2*time.Minute:
		return count(d/time.Minute, "minute")
	}
	return count(max(0, d)/time.Second, "second")
}
