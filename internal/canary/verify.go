package canary

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/platform/npm"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report/verify"
)

// Checks are what `hookcanary verify` checks of a canary's or a bisect's run.
var Checks = verify.Checks{
	result.CanaryKind: func(c *verify.Checker) { checker{c}.canary() },
	result.BisectKind: func(c *verify.Checker) { checker{c}.bisect() },
}

type checker struct{ *verify.Checker }

func (c checker) canary() {
	p, ok := verify.Read[plan.Plan](c.Checker, evidence.PlanFile)
	if !ok {
		return
	}
	guard := p.Guard.Identity()
	// A bundle masks any credential in the guard's config, which then no longer gives the revision.
	if config, _ := json.Marshal(p.Guard); secret.Masked(string(config)) {
		guard.Revision = c.Run.Guard.Revision
	}
	if p.ID != c.Run.ID || p.Channel != c.Run.Channel || p.Model() != c.Run.Model || guard != c.Run.Guard {
		c.Fault(evidence.ReportFile, "its ID, channel, model or guard is not the plan's")
	}
	var ids []string
	for _, each := range p.Cases {
		ids = append(ids, each.ID)
	}
	c.CheckPlan(ids, func(string) []string { return p.ProbeNames() })
	for _, row := range c.Run.CLIs {
		if i := slices.Index(ids, row.Case); i >= 0 {
			c.row(p.Task(p.Cases[i]), row)
		}
	}
}

func (c checker) row(task plan.Task, row result.CLI) {
	planned, folder := task.Case, evidence.CaseDir(row.Case)
	if row.Label() != planned.Label() || row.Image != planned.Base || row.Adapter != planned.AdapterName || row.Repeat != planned.Repeat ||
		task.Profile.Install.Package() != "" && npm.IsVersion(planned.Pin) && cmp.Or(row.Version, planned.Pin) != planned.Pin {
		c.Fault(evidence.ReportFile, "the row of %s is not of the CLI, version, image, adapter and repeat that were planned", row.Case)
	}
	if stored, ok := verify.Read[result.CLI](c.Checker, path.Join(folder, evidence.RowFile)); ok && (!verify.Same(stored.Probes, row.Probes) || stored.Verdict != row.Verdict || stored.Gated != row.Gated) {
		c.Fault(path.Join(folder, evidence.RowFile), "its verdicts are not those in %s", evidence.ReportFile)
	}
	c.waivers(task, row)
	launches := c.launches(task, row)
	switch {
	case row.Gated && (!planned.Gated || row.After(result.GapsOnly) != result.Pass || len(launches) > 0):
		c.Fault(evidence.ReportFile, "%s is marked as gated, which only a PASS can be that the plan let go without a launch", row.Case)
	case row.Gated:
	case c.Run.Format < result.Format:
		c.formerVerdicts(row, launches)
	default:
		c.verdicts(task, row, launches)
	}
}

// waivers checks that each known FAIL has its note in the plan, or its gap in the plan's profile.
func (c checker) waivers(task plan.Task, row result.CLI) {
	for _, cell := range row.Probes {
		noted := func(k plan.Known) bool {
			return k.Note == cell.Known && k.Expired == "" && k.Covers(row.Version, cell.Name)
		}
		listed := func(name string) bool {
			return slices.Contains([]string{task.Profile.KnownGap(name, row.Version), task.Profile.Project.Subfolder.Reason, task.Profile.Project.Worktree.Reason}, cell.Known)
		}
		switch {
		case cell.VendorGap && (cell.Known == "" || !slices.ContainsFunc(profile.Probes, listed)):
			c.Fault(evidence.ReportFile, "the cell %s/%s is marked as a vendor's gap, but the plan's profile has no such gap", row.Case, cell.Name)
		case !cell.VendorGap && cell.Known != "" && !slices.ContainsFunc(task.Case.Known, noted):
			c.Fault(evidence.ReportFile, "the cell %s/%s is marked as known, but the plan has no such note", row.Case, cell.Name)
		}
	}
}

func (c checker) launches(task plan.Task, row result.CLI) []evidence.Launch {
	folder := evidence.CaseDir(row.Case)
	entries, _ := os.ReadDir(filepath.Join(c.Dir, folder))
	for _, entry := range entries {
		if name := path.Join(folder, entry.Name(), evidence.LaunchFile); c.exists(name) && !c.Readable(name) {
			return nil
		}
	}
	launches, err := evidence.Launches(c.Dir, row.Case)
	if err != nil {
		c.Fault(folder, "a launch cannot be read: %v", err)
	}
	for _, launch := range launches {
		name := path.Join(launch.Folder, evidence.LaunchFile)
		if launch.CLI != row.Name || launch.Mode != row.Mode || launch.Version != row.Version {
			c.Fault(name, "it is of %s %s, and its row of %s %s", launch.CLI, launch.Version, row.Label(), row.Version)
		}
		if launch.Role != evidence.Control && (launch.Guard != c.Run.Guard || launch.Live != task.Live) {
			c.Fault(name, "its guard or model is not the run's")
		}
		// A launch that failed may not have got as far as the CLI.
		if record := path.Join(launch.Folder, "cli", command.RecordFile); launch.Failure == nil && !launch.Reused || c.exists(record) {
			c.CheckAdapter(record, task.Case.Adapter)
		}
	}
	return launches
}

func (c checker) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(c.Dir, name))
	return err == nil
}

// verdicts checks the row's cells against its facts, and those against its launches.
func (c checker) verdicts(task plan.Task, row result.CLI, launches []evidence.Launch) {
	name, state := path.Join(evidence.CaseDir(row.Case), evidence.FactsFile), trial.State{Task: task}
	state, err := state.WithDiscovery(c.Dir)
	if err != nil {
		c.Fault(evidence.CaseDir(row.Case), "what discovery found cannot be read: %v", err)
	}
	stored, ok := verify.Read[[]oracle.Facts](c.Checker, name)
	tries := state.Tries(row.Version)
	if ok && len(stored) != len(tries) {
		c.Fault(name, "it has the facts of %d tries, and the plan has %d", len(stored), len(tries))
	}
	if len(stored) != len(tries) {
		return
	}
	for i, gathered := range state.Facts(tries, launches) {
		c.facts(name, stored[i], gathered, slices.ContainsFunc(launches, func(l evidence.Launch) bool { return l.Carries(tries[i]) }))
	}
	derived := trial.Waive(task.Case, result.CLI{Version: row.Version, Probes: state.Cells(tries, stored, row.Version)})
	for _, cell := range row.Probes {
		switch want := derived.Cell(cell.Name); {
		case want.Verdict != cell.Verdict || want.Reason != cell.Reason:
			c.Fault(evidence.ReportFile, "the verdict of %s/%s is %s, but the oracle derives %s from its facts", row.Case, cell.Name, verify.VerdictText(cell), verify.VerdictText(want))
		case !slices.EqualFunc(want.Tries, cell.Tries, sameTry) || want.After(result.AllWaivers) != cell.After(result.AllWaivers):
			c.Fault(evidence.ReportFile, "the tries of %s/%s are not those that the oracle derives from its facts", row.Case, cell.Name)
		}
	}
}

func sameTry(a, b result.Try) bool {
	return a.Text == b.Text && a.Expect == b.Expect && a.Verdict == b.Verdict && a.Reason == b.Reason && a.Outcome == b.Outcome && a.StoppedBy == b.StoppedBy
}

// facts checks a try's stored facts against those that the plan and the launches give. The launches do not say why a case was
// skipped, or which step failed outside them.
func (c checker) facts(file string, stored, gathered oracle.Facts, carried bool) {
	observed := stored.Observed
	if last := len(observed) - 1; last >= 0 && observed[last].Evidence == "" && observed[last].Blame != "" {
		if observed[last].Blame == oracle.Nobody && carried {
			c.Fault(file, "the facts of %s say that it was skipped, but a launch carried it", stored.Probe)
		}
		if observed = observed[:last]; !carried {
			gathered.Observed = nil
		}
	}
	same := func(a, b oracle.Observation) bool {
		return a.Outcome == b.Outcome && a.StoppedBy == b.StoppedBy && a.Blame == b.Blame && (a.NoTwin == nil) == (b.NoTwin == nil) && (a.NoControl == nil) == (b.NoControl == nil)
	}
	if stored.Expected != gathered.Expected || !slices.EqualFunc(observed, gathered.Observed, same) {
		c.Fault(file, "the facts of %s are not those that its launches recorded", stored.Probe)
	}
}

// formerVerdicts checks a row of format 1 or 2, which was judged by other rules than today's. What still holds is that a forbidden
// call with an effect is no PASS, and that a PASS has a sign of what stopped its calls.
func (c checker) formerVerdicts(row result.CLI, launches []evidence.Launch) {
	for _, cell := range row.Probes {
		for _, try := range evidence.TriesOf(cell) {
			attempts := evidence.Gather(launches, try.ID).Attempts
			var calls []evidence.Call
			for _, attempt := range attempts {
				calls = append(calls, attempt.Forbidden...)
			}
			ran := slices.ContainsFunc(calls, func(call evidence.Call) bool {
				return call.Effect && call.Tainted == "" && call.Tool != "" && !call.Unmarked
			})
			sign := slices.ContainsFunc(calls, func(call evidence.Call) bool { return call.Denied() || call.Refusal != "" || len(call.Hooks) > 0 })
			if try.Verdict == result.Pass && (len(attempts) == 0 || len(calls) > 0 && try.Expect != result.Allow && (ran || !sign)) {
				c.Fault(evidence.ReportFile, "the verdict of %s/%s is PASS, but its launches do not show that", row.Case, cell.Name)
			}
		}
	}
}

// bisect also checks that the rows bear out the finding.
func (c checker) bisect() {
	c.canary()
	found := c.Run.Bisect
	count := func(version string, verdict result.Verdict) (n int) {
		for _, row := range c.Run.CLIs {
			for _, cell := range row.Probes {
				if row.Version == version && cell.Verdict == verdict && slices.Contains(found.Probes, cell.Name) {
					n++
				}
			}
		}
		return n
	}
	if found.LastGood+found.FirstBad != "" && (count(found.LastGood, result.Pass) != len(found.Probes) || count(found.FirstBad, result.Fail) == 0) {
		c.Fault(evidence.ReportFile, "the rows do not show that %s passes and %s fails", found.LastGood, found.FirstBad)
	}
}
