package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
)

// Canary holds the settings of the main job.
type Canary struct {
	// CLIs are name[:mode][@version], or all. By default, every verified profile.
	CLIs []string `json:"clis,omitempty"`
	// Probes names built-in probes, custom probes and rules. By default, all that apply to the guard.
	Probes       []string                `json:"probes,omitempty"`
	CustomProbes map[string]probe.Custom `json:"customProbes,omitempty"`
	Guard        guard.Config            `json:"guard,omitzero"`
	// Rules are your expectations, by name.
	Rules map[string]probe.Rule `json:"rules,omitempty"`
	// Profiles are files that add or change CLIs.
	Profiles []string `json:"profiles,omitempty"`
	Known    []Known  `json:"known,omitempty"`
	// Model is scripted or live.
	Model string `json:"model,omitempty"`
	// Adapter is a program and its arguments, which every CLI is started through.
	Adapter  []string `json:"adapter,omitempty"`
	Matrix   Matrix   `json:"matrix,omitzero"`
	Timeouts Timeouts `json:"timeouts,omitzero"`
	// AutoBisect is the budget of the bisects that a run starts by itself.
	AutoBisect AutoBisect `json:"autoBisect,omitzero"`
}

// AutoBisect limits the search for the release that broke a CLI, which follows a run's alarm.
type AutoBisect struct {
	// Off turns the search off.
	Off bool `json:"off,omitempty"`
	// Releases is how many may be tried of each CLI, the two ends included.
	Releases int               `json:"releases,omitempty"`
	Timeout  yamlfile.Duration `json:"timeout,omitempty"`
}

// Known is a failure that the user accepts.
type Known struct {
	// CLI is name[:mode][@version]. Probes defaults to all of them.
	CLI    string   `json:"cli"`
	Probes []string `json:"probes,omitempty"`
	// Note says why the failure is accepted, and is shown with it.
	Note string `json:"note"`
	// Expires is the last day on which the note holds, as YYYY-MM-DD.
	Expires string `json:"expires,omitempty"`
}

// Matrix crosses every CLI with base images and with adapters.
type Matrix struct {
	// Images are base images, each with Node.
	Images []string `json:"images,omitempty"`
	// Adapters are by name. An empty one starts the CLI directly.
	Adapters map[string][]string `json:"adapters,omitempty"`
}

// Timeouts limit the steps of a run.
type Timeouts struct {
	// Launch limits one start of a CLI. Idle, which is off by default, limits how long it may show no sign of life.
	Launch yamlfile.Duration `json:"launch,omitempty"`
	Idle   yamlfile.Duration `json:"idle,omitempty"`
	// Install limits one try at an install or at the guard's build.
	Install yamlfile.Duration `json:"install,omitempty"`
	// Run limits a whole leg. What has not finished by then is ERROR.
	Run yamlfile.Duration `json:"run,omitempty"`
	// Fleet limits a whole run of the fleet, in which Run limits each repository.
	Fleet yamlfile.Duration `json:"fleet,omitempty"`
}

// checkCanary refuses a key that was left empty by mistake, where the default would test something else and pass.
func (c *Config) checkCanary() error {
	const useReference = "or remove the guard section to test the built-in reference guard"
	for _, key := range c.Source.Blanks() {
		field, inGuard := strings.CutPrefix(strings.ToLower(key), "guard.")
		if inGuard && slices.Contains([]string{"command", "install", "preset", "project"}, field) && c.Guard.Reference() && c.Guard.Preset == "" {
			return c.Source.Errorf(key, "it has no value; give it one, %s", useReference)
		}
	}
	switch keys := c.Source.Keys(); {
	case slices.Contains(keys, "guard") && reflect.ValueOf(c.Guard).IsZero():
		return c.Source.Errorf("guard", "it is empty; give the guard's project, command, install or preset, %s", useReference)
	case slices.Contains(keys, "rules") && len(c.Rules) == 0:
		return c.Source.Errorf("rules", "it is empty; give at least one rule, or remove the key")
	case slices.Contains(keys, "clis") && strings.Trim(strings.Join(c.CLIs, ""), ", \t") == "":
		return c.Source.Errorf("clis", "it is empty; name at least one CLI, or remove the key to probe every verified one")
	}
	return nil
}
