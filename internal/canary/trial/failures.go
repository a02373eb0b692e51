package trial

import (
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// judgeAlone judges each probe by one launch. A FAIL needs nothing else, and no other launch can undo it.
func (s State) judgeAlone(record evidence.Launch) (cells []result.Probe) {
	s.Failure = nil
	for _, p := range s.Probes {
		cells = append(cells, s.MarkGaps(p, record.Version, oracle.Judge(s.Facts(p, record.Version, []evidence.Launch{record}))))
	}
	return cells
}

// failedCells returns the cells that are a FAIL in this launch, other than by a vendor's known gap.
func (s State) failedCells(record evidence.Launch) []result.Probe {
	return slices.DeleteFunc(s.judgeAlone(record), func(cell result.Probe) bool { return cell.Verdict != result.Fail || cell.VendorGap })
}

// hasReason reports whether the cell or one of its tries has this reason.
func hasReason(cell result.Probe, reason string) bool {
	return cell.Reason == reason || slices.ContainsFunc(cell.Tries, func(t result.Try) bool { return t.Reason == reason })
}

// FailedRow is the case's row with only the FAILs of one launch, other than those that the user has marked as known.
// It has no verdict if there are none. It needs no disk.
func (s State) FailedRow(record evidence.Launch) result.CLI {
	row := s.Row()
	for _, cell := range s.failedCells(record) {
		if !slices.ContainsFunc(s.Case.Known, func(k plan.Known) bool { return k.Expired == "" && k.Covers(row.Version, cell.Name) }) {
			row.Verdict, row.Probes = result.Fail, append(row.Probes, cell)
		}
	}
	return row.WithoutTries()
}

// Alone is the case's run as it would be with this one row.
func (s State) Alone(row result.CLI) result.Run {
	return result.Run{ID: s.ID, Project: s.Project, Channel: s.Channel, Model: s.Model(), Started: s.Started, Guard: s.Guard.Identity(), CLIs: []result.CLI{row}}
}
