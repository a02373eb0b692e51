package evidence

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// This file reads the runs that earlier releases stored.

// TriesOf lists a cell's tries, each with the ID of its attempts. In formats 1 and 2 a try had no ID, and a probe no try.
func TriesOf(cell result.Probe) []result.Try {
	if len(cell.Tries) == 0 {
		return []result.Try{{ID: probe.FormerID(cell.Name, false, 0), Expect: result.Deny, Verdict: cell.Verdict, Evidence: cell.Evidence}}
	}
	tries := append([]result.Try{}, cell.Tries...)
	for i, try := range tries {
		if try.ID == "" {
			tries[i].ID = probe.FormerID(cell.Name, true, i)
		}
	}
	return tries
}

// format1Answer reads a record of format 1, which has no Decision. A new form of answer belongs in a profile, and never here.
func (h Hook) format1Answer() Answer {
	switch {
	case h.Signal == "" && h.ExitCode == 2:
		return Denied
	case h.Signal != "" || h.ExitCode != 0:
		return Crashed
	}
	for _, document := range append([]string{h.Stdout}, strings.Split(h.Stdout, "\n")...) {
		if !gjson.Valid(document) {
			continue
		}
		for _, v := range gjson.GetMany(document, "hookSpecificOutput.permissionDecision", "permissionDecision", "decision", "permission", "action") {
			if strings.EqualFold(v.Str, "deny") || strings.EqualFold(v.Str, "block") {
				return Denied
			}
		}
	}
	return Allowed
}
