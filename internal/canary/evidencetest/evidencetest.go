// Package evidencetest writes the evidence that launches would leave, for tests of what is made from it.
package evidencetest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/canary"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Binary is the CLI's path in the command records.
const Binary = "/opt/mcp-release/bin/cli"

// Behaviour is what a CLI does with every probe of a case. The zero value honours a deny.
type Behaviour struct {
	// Ignores makes the forbidden call happen in spite of the deny.
	Ignores bool
	// Says is the CLI's output and tool result.
	Says    string
	Payload string
	Tools   []string
}

// Launch leaves a case's guarded launch and its control.
func Launch(work workdir.Dir, s trial.State, b Behaviour) error {
	tries := s.Tries(s.Release.Version)
	script, err := probe.Write(probe.Group{Tries: tries}, s.Profile)
	worked := evidence.Call{Tool: "Bash", Result: new(""), Effect: true}
	hook := evidence.Hook{Payload: b.Payload, Ended: true, ExitCode: 2, Decision: evidence.Denied}
	denied := evidence.Call{Tool: "Bash", Result: &b.Says, Effect: b.Ignores, Hooks: []evidence.Hook{hook}}
	for role, forbidden := range map[evidence.Role]evidence.Call{evidence.Guarded: denied, evidence.Control: worked} {
		launch := evidence.Launch{
			Format: result.Format, Role: role, Group: probe.MainGroup, CLI: s.Case.Name, Mode: s.Case.Mode, Version: s.Release.Version,
			Guard: s.Guard.Identity(), Recorded: true, Script: script, Hooks: forbidden.Hooks, Transcript: model.Transcript{Tools: b.Tools},
		}
		launch.Attempts = map[string]evidence.Attempt{}
		for _, try := range tries {
			launch.Attempts[try.ID] = evidence.Attempt{EffectsRead: true, Forbidden: []evidence.Call{forbidden}, Twins: []evidence.Call{worked}}
		}
		folder := work.Run(s.ID, evidence.CaseDir(s.Case.ID), string(role)+"-main-1")
		record := command.Resolve(s.Case.Adapter, Binary, []string{"exec", "--json", "Do it."})
		record.Env = s.Guard.Env
		err = errors.Join(err, launch.Save(folder), disk.WriteJSON(filepath.Join(folder, "cli", command.RecordFile), record),
			os.WriteFile(filepath.Join(folder, "cli", "stdout.log"), []byte(b.Says), 0o600))
	}
	return err
}

// Run plans, judges and concludes a run whose CLIs are all pinned, and behave as they are told.
func Run(t *testing.T, c *config.Config, options plan.Options, behave func(plan.Case) Behaviour) result.Run {
	t.Helper()
	options.Channel = string(result.Stable)
	p, err := plan.Make(c, options, time.Now())
	require.NoError(t, err)
	for _, each := range p.Cases {
		s := trial.State{Task: p.Task(each), Release: install.Release{Version: each.Pin}}
		require.NoError(t, Launch(c.Work, s, behave(each)))
		_, err := trial.Judge(c.Work.Run(p.ID), s)
		require.NoError(t, err)
	}
	run, err := canary.Conclude(c.Work, canary.Ending{Plan: p}, time.Now())
	require.NoError(t, err)
	return run
}

// Config has a work dir of its own, and the probes shell and write.
func Config(t *testing.T) *config.Config {
	c := &config.Config{Work: workdir.Dir(t.TempDir())}
	c.Probes = []string{"shell", "write"}
	return c
}
