package runner

import (
	"cmp"
	"errors"
	"path/filepath"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/judge"
	"github.com/hookcanary/hookcanary/internal/platform/build"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/internal/report"
)

// Ending is how a run's cases ended.
type Ending struct {
	Plan drill.Plan `json:"plan"`
	// Interrupted is why the run was cut short, if it was.
	Interrupted string `json:"interrupted,omitempty"`
	// Lost has, by case, the failure of the worker or the engine that kept the case from finishing.
	Lost     map[string]*result.Failure `json:"lost,omitempty"`
	Warnings []string                   `json:"warnings,omitempty"`
}

// Conclude gathers a run's rows, and writes its plan, its reports and its manifest. A drill is in no ledger.
func Conclude(work workdir.Dir, end Ending, now time.Time) (result.Run, error) {
	p := end.Plan
	run := result.Run{
		Schema: result.Schema, ID: p.ID, Dir: work.Run(p.ID), Channel: result.Stable, Started: p.Started, Finished: now.UTC(),
		Build: build.Version(), Drill: &p.Drill, Warnings: secret.Scrub(end.Warnings), Interrupted: end.Interrupted != "", Reason: end.Interrupted,
	}
	for _, c := range p.Cases {
		task := p.Task(c)
		facts, err := readFacts(work, task)
		if err != nil {
			return run, err
		}
		if !judge.Settled(task, facts) {
			failure := cmp.Or(end.Lost[c.ID], &result.Failure{Step: "harness", Message: "the case left no facts of this step"})
			if run.Interrupted {
				failure = &result.Failure{Step: "interrupted", Message: end.Interrupted}
			}
			facts = append(facts, judge.Facts{Step: p.File.Steps[len(facts)].Name, Evidence: evidence.CaseDir(c.ID), Failure: secret.Scrub(failure)})
		}
		for _, f := range facts {
			if f.Agent != nil && f.Failure == nil && (f.Agent.Used == drill.Live || f.Agent.Used == drill.Scripted && run.Model == "") {
				run.Model = f.Agent.Used
			}
		}
		row := judge.Row(task, facts)
		run.CLIs = append(run.CLIs, row)
		if err := errors.Join(disk.WriteJSON(caseFile(work, task, evidence.FactsFile), facts), disk.WriteJSON(caseFile(work, task, evidence.RowFile), row)); err != nil {
			return run, err
		}
	}
	return run, errors.Join(disk.WriteJSON(filepath.Join(run.Dir, evidence.PlanFile), p), report.Publish(run))
}
