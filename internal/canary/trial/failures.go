package trial

import (
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// judgeAlone judges a probe by one launch. A FAIL needs nothing else, and no other launch can undo it.
func judgeAlone(name string, record evidence.Launch) result.Probe {
	return oracle.Judge(evidence.Gather(name, []evidence.Launch{record}))
}

// failedProbes returns those of the probes that are a FAIL in this launch.
func failedProbes(probes []probe.Probe, record evidence.Launch) []probe.Probe {
	return slices.DeleteFunc(slices.Clone(probes), func(p probe.Probe) bool { return judgeAlone(p.Name, record).Verdict != result.Fail })
}

// FailedRow is the case's row with only the FAILs of one launch, other than those that the user has marked as known.
// It has no verdict if there are none. It needs no disk.
func (s State) FailedRow(record evidence.Launch) result.CLI {
	row := s.Row()
	for _, p := range failedProbes(s.Probes, record) {
		if !slices.ContainsFunc(s.Case.Known, func(k plan.Known) bool { return k.Expired == "" && k.Covers(row.Version, p.Name) }) {
			row.Verdict, row.Probes = result.Fail, append(row.Probes, judgeAlone(p.Name, record))
		}
	}
	return row
}

// Alone is the case's run as it would be with this one row.
func (s State) Alone(row result.CLI) result.Run {
	return result.Run{ID: s.ID, Project: s.Project, Channel: s.Channel, Model: s.Model(), Started: s.Started, Guard: s.Guard.Identity(), CLIs: []result.CLI{row}}
}
