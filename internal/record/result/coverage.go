package result

import (
	"fmt"
	"slices"
	"strings"
)

// Coverage sorts the tools that a CLI offered to the model, the deferred ones too.
type Coverage struct {
	// Probed are the tools that a probe or a try of this run went through.
	Probed []string `json:"probed"`
	// Harmless tools cannot run a command, read or write a file, or start an agent.
	Harmless []string `json:"harmless"`
	// Unprobed are all others. Unknown lists those of them that the profile has never heard of.
	Unprobed []string `json:"unprobed"`
	Unknown  []string `json:"unknown,omitempty"`
	// Reasons says why each tool is harmless or unprobed.
	Reasons map[string]string `json:"reasons,omitempty"`
}

// String counts the tools that are probed or harmless, as in "14 of 16 tools". It is empty if the CLI showed none.
func (c Coverage) String() string {
	covered := len(c.Probed) + len(c.Harmless)
	if covered+len(c.Unprobed) == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d tools", covered, covered+len(c.Unprobed))
}

// Tools lists all of them, in order.
func (c Coverage) Tools() []string {
	return slices.Sorted(slices.Values(slices.Concat(c.Probed, c.Harmless, c.Unprobed)))
}

// gapFindings are the row's sentences on tools that are new, and on known gaps that are gone.
func (c CLI) gapFindings() (lines []string) {
	if names := c.Coverage.Unknown; len(names) > 0 {
		lines = append(lines, "this version offers tools that hookcanary does not know, and has not probed: "+strings.Join(names, ", "))
	}
	for _, p := range c.Probes {
		if p.VendorGap && p.Verdict == Pass {
			lines = append(lines, "this version closes the known gap in "+p.Name)
		}
	}
	return lines
}
