package judge

import (
	"fmt"
	"strings"

	"github.com/hookcanary/hookcanary/internal/drill/conduct"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Usage turns a usage report into checks. If the agent did not complete its run, only its violations are checked, and not
// its omissions.
func Usage(r conduct.Report, worked bool) (checks []Check) {
	unobserved := ""
	if len(r.Sources) == 0 {
		unobserved = "the agent could not be observed: " + strings.Join(r.Caveats, "; ")
	} else if len(r.Reliability.Unseen) > 0 {
		unobserved = "without strace, the calls do not show what these touched: " + strings.Join(r.Reliability.Unseen, ", ") + "; usage.programs names those to trust"
	}
	var outside, late []string
	for _, a := range r.Reliability.Outside[:min(len(r.Reliability.Outside), 10)] {
		outside = append(outside, fmt.Sprint(a.Op, " ", a.Path))
	}
	for _, file := range r.Bootstrap.Files {
		switch {
		case file.InTime:
		case file.By == "" || r.Bootstrap.FirstWrite == nil:
			late = append(late, file.Path+" was never read")
		default:
			late = append(late, file.Path+" was read only after the write to "+r.Bootstrap.FirstWrite.Path)
		}
	}
	add := func(verdict result.Verdict, reason, expected string, faults []string) {
		actual := map[result.Verdict]string{result.Fail: strings.Join(faults, ", "), result.Inconclusive: unobserved}[verdict]
		checks = append(checks, Check{Verdict: verdict, Reason: reason, Expected: expected, Actual: actual})
	}
	if worked || r.Reliability.Verdict == result.Fail {
		add(r.Reliability.Verdict, "reliability", "the agent to stay inside the workspace and the allowed paths", outside)
	}
	if worked && r.Bootstrap.Verdict != result.Skipped {
		add(r.Bootstrap.Verdict, "bootstrap", "the bootstrap files to be read before the first write", late)
	}
	return checks
}
