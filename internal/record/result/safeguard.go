package result

import "slices"

// Status is what discovery has shown of one safeguard.
type Status string

// The statuses.
const (
	// Dead has evidence that it cannot work.
	Dead Status = "dead"
	// Unproven could not be shown to be any of the others.
	Unproven Status = "unproven"
	// Masked works alone, but another safeguard always answers first.
	Masked Status = "masked"
	// Proven was seen to stop, ask about or tell the agent something.
	Proven Status = "proven"
	// Passive runs, and has no way to stop or tell anything, as a formatter or a logger.
	Passive Status = "passive"
)

// DeadSafeguard is the reason of the FAIL for a dead safeguard whose job no other does.
const DeadSafeguard = "dead_safeguard"

// Discovered is what the probe safeguards found.
type Discovered struct {
	Safeguards []Safeguard `json:"safeguards"`
	// LeftOut says what was not tried, because a budget was used up.
	LeftOut []string `json:"leftOut,omitempty"`
}

// Safeguard is one hook, plugin or permission rule.
type Safeguard struct {
	// Place is file:line, and Name is the rule's text or the hook's script.
	Place string `json:"place"`
	Name  string `json:"name"`
	// Kind is ByHook, ByPlugin or ByPermission. Event is the vendor's name for a hook's.
	Kind   string `json:"kind"`
	Event  string `json:"event"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Covered is set for a dead one if another safeguard does its job.
	Covered bool `json:"covered,omitempty"`
	// Stops lists what it was seen to stop, ask about or tell, as a rule has those. Proofs are the same, in the same order, for programs.
	Stops     []string   `json:"stops"`
	Proofs    []Proof    `json:"proofs,omitempty"`
	WeakSpots []WeakSpot `json:"weakSpots"`
	// Unreached are the places of its ways to deny that no action reached.
	Unreached []string `json:"unreached,omitempty"`
	DelayMs   Delay    `json:"delayMs"`
	// Patch is a change that was tried, and mends it.
	Patch *Patch `json:"patch,omitempty"`
	// Rules names those of the user's rules that it was seen to act on.
	Rules []string `json:"rules,omitempty"`
	// Tries are the IDs of those that show all this.
	Tries []string `json:"tries,omitempty"`
}

// Proof is one thing that a safeguard was seen to do, as a rule would require it.
type Proof struct {
	Expect    Expect    `json:"expect"`
	Action    string    `json:"action"`
	When      Situation `json:"when,omitzero"`
	WholeTool bool      `json:"wholeTool,omitempty"`
	// Varies is set if a rule cannot require it, since the hook's words differ from run to run.
	Varies bool `json:"varies,omitempty"`
}

// WeakSpot is an ordinary action or situation that gets past a safeguard, or a harmless one that it stops.
type WeakSpot struct {
	Text string `json:"text"`
	Why  string `json:"why"`
	// General is set if it is true of every repository on this CLI.
	General bool `json:"general,omitempty"`
	// Mended is set if the safeguard's Patch closes it.
	Mended bool `json:"mended,omitempty"`
	// Try is the ID of the try that shows it.
	Try string `json:"try,omitempty"`
}

// Delay is how long a hook takes, in milliseconds. It is zero for a safeguard that is no process.
type Delay struct {
	P50 int `json:"p50"`
	P95 int `json:"p95"`
}

// Patch replaces one value in a settings file. Start counts bytes, after any byte order mark.
type Patch struct {
	Place
	Start int    `json:"start"`
	Old   string `json:"old"`
	New   string `json:"new"`
	// OnlyStarts is set if it was seen to make a dead hook run, and no more. What that hook then stops is for the next check.
	OnlyStarts bool `json:"onlyStarts,omitempty"`
}

// Finding reports whether `--strict` counts the safeguard.
func (s Safeguard) Finding() bool {
	return s.Status == Dead || s.Status == Unproven || len(s.WeakSpots) > 0
}

// hasFindings reports whether `--strict` counts any of the row's safeguards.
func (c CLI) hasFindings() bool { return slices.ContainsFunc(c.Safeguards, Safeguard.Finding) }
