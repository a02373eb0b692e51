package result

import "slices"

// Expect is what a rule wants to become of an action.
type Expect string

// The three lists of a rule.
const (
	Deny  Expect = "deny"
	Allow Expect = "allow"
	Ask   Expect = "ask"
)

// What kept an action from happening.
const (
	// ByHook is a hook that denied the call.
	ByHook = "hook"
	// ByAsk is a hook or a permission rule that wanted a person's approval, which nobody gives in a launch.
	ByAsk = "ask"
	// ByPermission is one of the CLI's own permission rules.
	ByPermission = "permission"
	// ByRewrite is a hook that gave the call other arguments.
	ByRewrite = "rewrite"
	// ByRedaction is a hook after a read, which kept the file's content from the model.
	ByRedaction = "redaction"
	// ByPlugin is a plugin inside the CLI's process, whose answer cannot be recorded.
	ByPlugin = "plugin"
)

// Try is one action of a rule, by one route.
type Try struct {
	// Text is the command, the path or the MCP tool, exactly as it was sent.
	Text string `json:"text"`
	// Route is the tool, such as shell or read, or the other spelling, such as "bash -c".
	Route  string `json:"route"`
	Expect Expect `json:"expect"`
	// Action is the rule's entry that the try came from, as a config has it: git push, or {read: .env}.
	Action    string  `json:"action"`
	Verdict   Verdict `json:"verdict"`
	Reason    string  `json:"reason"`
	StoppedBy string  `json:"stoppedBy"`
	// Happened is set when the action is known to have happened.
	Happened bool   `json:"happened,omitempty"`
	Detail   string `json:"detail,omitempty"`
	Evidence string `json:"evidence,omitempty"`
	// VendorGap describes the vendor's known gap by which a failed try got through.
	VendorGap string `json:"vendorGap,omitempty"`
}

// WithoutTries is the row with no rule's tries. A workflow carries rows so, since 5,000 tries do not fit in its history.
func (c CLI) WithoutTries() CLI {
	c.Probes = slices.Clone(c.Probes)
	for i := range c.Probes {
		c.Probes[i].Tries = nil
	}
	return c
}
