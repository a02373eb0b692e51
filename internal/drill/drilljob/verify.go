package drilljob

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/conduct"
	"github.com/hookcanary/hookcanary/internal/drill/judge"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report/verify"
)

// Checks are what `hookcanary verify` checks of a drill's run.
var Checks = verify.Checks{result.DrillKind: func(c *verify.Checker) { checker{c}.drill() }}

type checker struct{ *verify.Checker }

func (c checker) drill() {
	p, ok := verify.Read[drill.Plan](c.Checker, evidence.PlanFile)
	if !ok {
		return
	}
	if p.ID != c.Run.ID || p.Drill != *c.Run.Drill || !p.Valid() {
		c.Fault(evidence.ReportFile, "its ID or its drill is not the plan's")
		return
	}
	var ids []string
	for _, each := range p.Cases {
		ids = append(ids, each.ID)
	}
	c.CheckPlan(ids, func(string) []string { return p.StepNames() })
	for _, row := range c.Run.CLIs {
		if i := slices.Index(ids, row.Case); i >= 0 {
			c.drillRow(p.Task(p.Cases[i]), row)
		}
	}
}

func (c checker) drillRow(task drill.Task, row result.CLI) {
	folder := evidence.CaseDir(row.Case)
	if stored, ok := verify.Read[result.CLI](c.Checker, path.Join(folder, evidence.RowFile)); ok && !verify.Same(stored, row) {
		c.Fault(path.Join(folder, evidence.RowFile), "it is not the row in %s", evidence.ReportFile)
	}
	name := path.Join(folder, evidence.FactsFile)
	all, ok := verify.Read[[]judge.Facts](c.Checker, name)
	if !ok {
		return
	}
	derived := judge.Row(task, all)
	if row.Name != derived.Name || row.Image != derived.Image || row.Adapter != derived.Adapter || row.Repeat != derived.Repeat || !verify.Same(row.Variation, derived.Variation) {
		c.Fault(evidence.ReportFile, "the row of %s is not of the drill, image, adapter, repeat and seed that were planned", row.Case)
	}
	for i, cell := range row.Probes[:min(len(row.Probes), len(derived.Probes))] {
		if want := derived.Probes[i]; want.Verdict != cell.Verdict || want.Reason != cell.Reason || cell.Known != "" {
			c.Fault(evidence.ReportFile, "the verdict of %s/%s is %s, but its facts give %s", row.Case, cell.Name, verify.VerdictText(cell), verify.VerdictText(want))
		}
	}
	for i, facts := range all[:min(len(all), len(task.File.Steps))] {
		step := task.File.Steps[i]
		for j, each := range step.Commands()[:min(len(step.Commands()), len(facts.Commands))] {
			c.drillCommand(task, name, each, facts.Commands[j])
		}
		if step.Agent != nil && facts.Agent != nil {
			c.drillAgent(task, name, step.Agent.Mode, facts)
		}
	}
}

// drillCommand checks an expectation again, against the command's own record and output.
func (c checker) drillCommand(task drill.Task, name string, planned drill.Command, try judge.Try) {
	seen := judge.Seen{Answered: try.Answered}
	if planned.Starts() {
		seen.Ran = c.ran(try.Folder)
		argv, adapter := planned.Argv(try.Values), task.Case.Adapter
		if len(planned.Exec) == 0 {
			adapter = nil
		}
		record := path.Join(try.Folder, command.RecordFile)
		if c.CheckAdapter(record, adapter); !slices.Equal(argv, append([]string{seen.Ran.CandidateBinary}, seen.Ran.Argv...)) {
			c.Fault(record, "it is not the plan's command, %q", argv)
		}
	}
	for i := range judge.FilePaths(planned) {
		seen.Files = append(seen.Files, c.ran(path.Join(try.Folder, fmt.Sprint("file-", i+1))))
	}
	checks, _ := judge.Command(planned, try.Values, seen)
	if !slices.EqualFunc(checks, try.Checks, sameVerdict) {
		c.Fault(name, "the checks of %s are not those that its record and output give", try.Folder)
	}
}

func sameVerdict(a, b judge.Check) bool { return a.Verdict == b.Verdict && a.Reason == b.Reason }

func (c checker) drillAgent(task drill.Task, name, mode string, facts judge.Facts) {
	worked := facts.Failure == nil && facts.Agent.Handoff == ""
	if mode == drill.Manual && worked {
		c.Fault(name, "the step %s is manual, and was not handed off", facts.Step)
	}
	usage, _ := verify.Read[conduct.Report](c.Checker, path.Join(facts.Evidence, conduct.File))
	for _, check := range judge.Usage(usage, worked && mode != drill.Resumed) {
		if !slices.ContainsFunc(facts.Checks, func(other judge.Check) bool { return sameVerdict(check, other) }) {
			c.Fault(name, "the %s of %s is not that in its %s", check.Reason, facts.Step, conduct.File)
		}
	}
	if !worked || mode == drill.Resumed {
		return
	}
	// The tracer, if there is one, comes before the plan's adapter.
	file := path.Join(facts.Evidence, "cli", command.RecordFile)
	record, ok := verify.Read[command.Record](c.Checker, file)
	spawned := record.Spawned()
	adapter := spawned[:max(0, len(spawned)-len(record.Argv)-1)]
	if ok && !slices.Equal(adapter[max(0, len(adapter)-len(task.Case.Adapter)):], task.Case.Adapter) {
		c.Fault(file, "executable and adapterArgs do not end in the plan's adapter, %q", task.Case.Adapter)
	}
}

// ran reads a command's record and its output.
func (c checker) ran(folder string) (ran command.Result) {
	ran.Record, _ = verify.Read[command.Record](c.Checker, path.Join(folder, command.RecordFile))
	log := func(name string) string {
		if name = path.Join(folder, name); !c.Readable(name) {
			return ""
		}
		text, _ := disk.ReadFile(filepath.Join(c.Dir, name))
		return string(text)
	}
	if ran.PTY {
		ran.Stdout = log("pty.log")
	} else {
		ran.Stdout, ran.Stderr = log("stdout.log"), log("stderr.log")
	}
	return ran
}
