package traits

import (
	"net/url"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// File is the name of the Report in its run's folder.
const File = "traits.json"

// Report is the result of `hookcanary traits`.
type Report struct {
	Schema int    `json:"schema"`
	ID     string `json:"id"`
	Dir    string `json:"dir"`
	CLIs   []CLI  `json:"clis"`
}

// CLI is what was measured of one version.
type CLI struct {
	Name     string    `json:"name"`
	Mode     string    `json:"mode"`
	Version  string    `json:"version"`
	Measured time.Time `json:"measured,omitzero"`
	// Plugin is set when the CLI's hooks are plugins, whose forms are not those of commands.
	Plugin bool           `json:"plugin"`
	Traits []result.Trait `json:"traits"`
	result.Shape
	Skipped string          `json:"skipped,omitempty"`
	Failure *result.Failure `json:"error,omitempty"`
}

// Label is name[:mode].
func (c CLI) Label() string { return result.CLI{Name: c.Name, Mode: c.Mode}.Label() }

// Complete reports whether every trait has an outcome.
func (c CLI) Complete() bool {
	return c.Failure == nil && len(c.Traits) > 0 && !slices.ContainsFunc(c.Traits, func(t result.Trait) bool { return t.Outcome == Unknown })
}

func path(work workdir.Dir, label, version string) string {
	return work.State("traits", url.QueryEscape(label+"@"+version)+".json")
}

// Save writes the report into its run's folder, and keeps each version's traits for later reports.
func Save(work workdir.Dir, report Report) error {
	for _, cli := range report.CLIs {
		if cli.Version != "" && cli.Complete() {
			if err := disk.WriteJSON(path(work, cli.Label(), cli.Version), cli); err != nil {
				return err
			}
		}
	}
	return disk.WriteJSON(work.Run(report.ID, File), report)
}

// Stored is what has been measured of a version, if anything has.
func Stored(work workdir.Dir, label, version string) []result.Trait {
	cli, _ := disk.ReadJSON[CLI](path(work, label, version))
	return cli.Traits
}
