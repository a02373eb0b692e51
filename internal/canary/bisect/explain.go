package bisect

import (
	"io/fs"
	"os"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/platform/npm"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// job is in the ID of each bisect's run.
const job = "bisect"

// Explain gives each FAIL of a run the finding of the work dir's latest bisect that accounts for it, if there is one.
func Explain(work workdir.Dir, run *result.Run) {
	if run.Kind() != result.CanaryKind {
		return
	}
	ids, _ := fs.Glob(os.DirFS(work.Path("runs")), "*-"+job+"-*")
	for _, id := range ids {
		past, err := evidence.Load(work.Run(id))
		if err != nil || past.Bisect == nil || past.Guard.Revision != run.Guard.Revision {
			continue
		}
		for i, row := range run.CLIs {
			if accounts(past, row) && (row.Bisect == nil || past.Bisect.Exact() || !row.Bisect.Exact()) {
				run.CLIs[i].Bisect = past.Bisect
			}
		}
	}
}

func accounts(past result.Run, row result.CLI) bool {
	found, numbering := past.Bisect, npm.Numbering{Corrections: row.Corrections}
	sameProbe := slices.ContainsFunc(row.Probes, func(p result.Probe) bool {
		return p.Verdict == result.Fail && !p.VendorGap && slices.Contains(found.Probes, p.Name)
	})
	if found.CLI != row.Label() || !sameProbe || found.FirstBad != "" && numbering.Compare(found.FirstBad, row.Version) > 0 {
		return false
	}
	// A CLI can break, recover and break again. It is the same break if the bisect saw a version as new fail, or if
	// the row has been red since before the bisect, and was last green before its first bad release.
	stillRed := !row.BrokenSince.IsZero() && past.Finished.After(row.BrokenSince) &&
		(found.FirstBad == "" || row.Since != nil && numbering.Compare(row.Since.Version, found.FirstBad) < 0)
	return slices.ContainsFunc(past.CLIs, func(tried result.CLI) bool {
		return tried.Verdict == result.Fail && tried.Image == row.Image && tried.Adapter == row.Adapter &&
			(stillRed || found.FirstBad != "" && numbering.Compare(tried.Version, row.Version) >= 0)
	})
}
