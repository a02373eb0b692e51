package config

import (
	"cmp"
	"os"
	"strings"
	"time"
)

// EnvCanaryToken holds the GitHub token for the canary's tracking issues.
const EnvCanaryToken = "CANARY_GITHUB_TOKEN"

const day = 24 * time.Hour

// Operations holds the settings for running unattended.
type Operations struct {
	// Repositories are those on which `fleet`, and `serve`, prove the rules and the managed settings.
	Repositories []Repository `json:"repositories,omitempty"`
	Schedules    Schedules    `json:"schedules,omitzero"`
	// Legs are the channels that the canary's schedule runs; by default, stable and then beta.
	Legs   []string `json:"legs,omitempty"`
	GitHub GitHub   `json:"github,omitzero"`
	// Listen is the loopback address of /healthz and /metrics.
	Listen string `json:"listen,omitempty"`
	// KeepDays is how long runs, logs and unused installs are kept.
	KeepDays int `json:"keepDays,omitempty"`
	// StaleDays is the age from which reports call hookcanary's own build stale.
	StaleDays int `json:"staleDays,omitempty"`
}

// Schedules says when each job runs: "11:00", "mon 04:00", a cron line, "every 6h" or "off".
// A job that is configured and not named here runs at its default time.
type Schedules struct {
	// Timezone is a name such as Europe/Berlin; by default, UTC.
	Timezone string `json:"timezone,omitempty"`
	Canary   string `json:"canary,omitempty"`
	// Fleet is on if there are repositories. The canary is then off, unless it has a time.
	Fleet string `json:"fleet,omitempty"`
	// Watch asks the registry for new releases, and probes those. It is off unless it has a time.
	Watch     string `json:"watch,omitempty"`
	Translate string `json:"translate,omitempty"`
	DocsAudit string `json:"docs-audit,omitempty"`
	// Drills are the scheduled drills, each under a name of your choice.
	Drills map[string]ScheduledDrill `json:"drills,omitempty"`
}

// GitHub says where the canary keeps one issue per broken CLI. With no Repo it keeps none.
type GitHub struct {
	// Repo is written as owner/name.
	Repo string `json:"repo,omitempty"`
	// APIBase is the address of GitHub's API, for GitHub Enterprise.
	APIBase string `json:"apiBase,omitempty"`
}

// Keep is KeepDays, or its default.
func (o Operations) Keep() time.Duration { return days(o.KeepDays, 14) }

// StaleAfter is StaleDays, or its default.
func (o Operations) StaleAfter() time.Duration { return days(o.StaleDays, 30) }

// WebUI is the address of Temporal's web UI, if that is known. CANARY_TEMPORAL_UI beats the file.
func (c *Config) WebUI() string {
	return cmp.Or(strings.TrimSpace(os.Getenv("CANARY_TEMPORAL_UI")), c.Temporal.UI)
}

// days caps the number at a century, since a much larger one would overflow.
func days(n, fallback int) time.Duration { return time.Duration(min(cmp.Or(n, fallback), 36500)) * day }

func (c *Config) checkOperations() error {
	if c.KeepDays < 0 {
		return c.Source.Errorf("keepDays", "give a number of days, 1 or more")
	}
	if c.StaleDays < 0 {
		return c.Source.Errorf("staleDays", "give a number of days, 1 or more")
	}
	return c.checkRepositories()
}

// Deadline is the limit of one run: timeouts.run, or its default.
func (t Timeouts) Deadline() time.Duration { return t.Run.Or(2 * time.Hour) }
