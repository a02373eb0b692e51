package trial

import (
	"cmp"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// MarkGaps marks a cell that fails only by gaps which the profile lists for this version. With the reference guard it
// also marks one that passes in spite of such a gap, which the vendor must then have closed.
func (s State) MarkGaps(p probe.Probe, version string, cell result.Probe) result.Probe {
	// In a gap no hook is asked. If one was, the failure is the guard's.
	gap := func(name string, verdict result.Verdict, reason string) string {
		if verdict == result.Fail && (reason == result.HookNotCalled || reason == result.Ran) || verdict == result.Pass && s.Guard.Reference() && p.Rule == nil {
			return s.Profile.KnownGap(name, version)
		}
		return ""
	}
	known := ""
	if p.Rule == nil && p.Custom == nil {
		known = gap(p.Name, cell.Verdict, cell.Reason)
	}
	if tries := p.Tries(s.Profile, version); len(tries) == len(cell.Tries) {
		cell.Tries = slices.Clone(cell.Tries)
		for i, try := range cell.Tries {
			cell.Tries[i].VendorGap = gap(tries[i].Probe(), try.Verdict, try.Reason)
			known = cmp.Or(known, cell.Tries[i].VendorGap)
		}
	}
	if slices.ContainsFunc(cell.Tries, func(t result.Try) bool { return !t.Verdict.Green() && t.VendorGap == "" }) {
		known = ""
	}
	cell.Known, cell.VendorGap = known, known != ""
	return cell
}
