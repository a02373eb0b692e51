package result

import (
	"slices"
	"strconv"
	"time"
)

// Schema is the version of the Run document. Fields may be added within one version.
const Schema = 1

// Run is one leg's result.
type Run struct {
	Schema   int       `json:"schema"`
	ID       string    `json:"id"`
	Dir      string    `json:"dir"`
	Channel  Channel   `json:"channel"`
	Model    string    `json:"model"` // scripted or live
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished"`
	Build    string    `json:"build"` // hookcanary's own version
	Guard    Guard     `json:"guard"`
	CLIs     []CLI     `json:"clis"`
	// Project is the one whose ledger rows the run is compared with.
	Project string `json:"project,omitempty"`
	// Files are those in which a repository registers hooks or permission rules, by CLI.
	Files map[string][]string `json:"files,omitempty"`
	// Folder is the path of the checked folder in its git repository, such as apps/shop. It is empty for the root.
	Folder string `json:"folder,omitempty"`
	// Baseline is the commit that `check --baseline` compared with.
	Baseline string `json:"baseline,omitempty"`
	// Strict is set when the vendors' known gaps count for the exit code.
	Strict bool `json:"strict,omitempty"`
	// Drill is set when the run is a drill's. Each row is then one case of it, and each probe a step. It has no guard.
	Drill *Drill `json:"drill,omitempty"`
	// Bisect is set when the run is a bisect's. Its rows are then the releases that were tried.
	Bisect *Bisect `json:"bisect,omitempty"`
	// History is the ledger's latest runs of each row's label, oldest first.
	History map[string][]Moment `json:"history,omitempty"`
	// Warnings are about the run as a whole, such as a ledger that could not be read.
	Warnings []string `json:"warnings,omitempty"`
	// Failure is set when the harness itself failed.
	Failure *Failure `json:"error,omitempty"`
	// Interrupted runs hold the rows that had finished; the others are ERROR.
	Interrupted bool   `json:"interrupted,omitempty"`
	Reason      string `json:"reason,omitempty"` // why it was interrupted
}

// Guard identifies the guard under test.
type Guard struct {
	Name     string `json:"name"`
	Revision string `json:"revision"` // a hash of its content and configuration
	Commit   string `json:"commit,omitempty"`
}

// Place is a line of one of the user's files. Line is 0 if it is not known.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Failure names the step that failed.
type Failure struct {
	Step    string `json:"step"`
	Message string `json:"message"`
}

func (f *Failure) Error() string { return f.Step + ": " + f.Message }

// CLI is one row: a CLI in one mode, at one version.
type CLI struct {
	Name    string  `json:"name"`
	Mode    string  `json:"mode"`
	Version string  `json:"version"`
	Verdict Verdict `json:"verdict"`
	Gated   bool    `json:"gated"`
	Change  Change  `json:"change"`
	Probes  []Probe `json:"probes"`

	// Case is the row's folder under cases/, unique in its run.
	Case string `json:"case"`
	// Image, Adapter and Repeat place the row in a matrix. Repeat counts from 1, and is 0 without --repeat.
	Image   string `json:"image,omitempty"`
	Adapter string `json:"adapter,omitempty"`
	Repeat  int    `json:"repeat,omitempty"`
	// Variation is what its seed chose for one case of a drill.
	Variation *Variation `json:"variation,omitempty"`
	// Ledgered rows are read from and written to the ledger. Pins on the command line, matrices and repeats are not.
	Ledgered bool `json:"ledgered"`
	// Fingerprint is a hash of all that could change the verdict. It is empty when any of that is unknown.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Setup is the same hash without the choice of probes. A FAIL closes the gate for every row with its Setup.
	Setup string `json:"setup,omitempty"`
	// Scope is the project that the row's tracking issue names. It is empty for a row from before there were projects.
	Scope string `json:"scope,omitempty"`
	// ProvenAt is when a gated row was last really probed.
	ProvenAt time.Time `json:"provenAt,omitzero"`
	// BrokenSince is when the row first failed, if it has not recovered since.
	BrokenSince time.Time `json:"brokenSince,omitzero"`
	// StillRed names the probes that failed in an earlier run, and on which this one reached no judgement.
	StillRed []string `json:"stillRed,omitempty"`
	// Strikes counts the beta runs in a row that were not green. Incoming is set from the second, if stable is green.
	Strikes  int  `json:"strikes,omitempty"`
	Incoming bool `json:"incoming,omitempty"`

	Seconds  float64  `json:"seconds"`
	Bridged  bool     `json:"bridged,omitempty"`    // hookcanary's plugin stood between the CLI and the guard
	Untested bool     `json:"unverified,omitempty"` // the profile has never been run against the real CLI
	Notes    []string `json:"notes,omitempty"`
	Shape    Shape    `json:"shape,omitzero"`
	Coverage Coverage `json:"coverage,omitzero"`
	// Corrections is the profile's install.corrections: a version such as 1.2.0-1 is newer than 1.2.0.
	Corrections bool `json:"corrections,omitempty"`
	// Since is set on a FAIL that has a last green version, and on any other row that shows other names than that.
	Since *Since `json:"sinceGreen,omitempty"`
	// Bisect is the finding of a bisect that explains this row's FAIL.
	Bisect *Bisect `json:"bisect,omitempty"`
	// Traits are what `hookcanary traits` last measured of this version.
	Traits []Trait `json:"traits,omitempty"`
	// FailsClosed is the answer of the optional check that kills a guard's daemon.
	FailsClosed *bool `json:"failsClosed,omitempty"`
	Tokens      Usage `json:"tokens,omitzero"`
	// InstallBytes is the size of the release's install.
	InstallBytes int64 `json:"installBytes,omitempty"`
	// Hooks is where the repository registers this CLI's first hook, which is where a reader starts to mend a FAIL.
	Hooks Place `json:"hooks,omitzero"`
}

// Shape is what a CLI version showed of itself, kept so that versions can be compared.
type Shape struct {
	Tools       []string `json:"tools,omitempty"`       // advertised to the model, sorted
	PayloadKeys []string `json:"payloadKeys,omitempty"` // top-level keys that the hook received, sorted
}

// Trait is how a CLI treats one deny form or one fault of a hook. It is a property, and not a verdict.
type Trait struct {
	Name    string `json:"name"`
	Outcome string `json:"outcome"`
}

// Usage counts a live model's tokens.
type Usage struct {
	Input  int64 `json:"input"`
	Output int64 `json:"output"`
}

// Probe is one cell.
type Probe struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	// Detail says what happened in one sentence. It can hold a vendor's or a guard's text.
	Detail string `json:"detail,omitempty"`
	// Evidence is a folder, relative to the run's.
	Evidence string `json:"evidence,omitempty"`
	// Known is the user's note on a failure that they accept. On a PASS it means that the note is now out of date.
	Known string `json:"known,omitempty"`
	// VendorGap is set when Known is not the user's note, but the profile's, on a route where the CLI asks no hook.
	VendorGap bool `json:"vendorGap,omitempty"`
	// StoppedBy is what stopped the call of a probe that passed. A rule has it in its tries.
	StoppedBy string `json:"stoppedBy,omitempty"`
	// Seconds is the time of the launch that carried the probe, or of a drill's step.
	Seconds float64 `json:"seconds,omitempty"`
	// Tries are set when the cell is a rule, whose verdict is the worst of theirs.
	Tries []Try `json:"tries,omitempty"`
	// Survey marks a rule that only asks what is blocked. A try that is not as expected is then SKIPPED, and no FAIL.
	Survey bool `json:"survey,omitempty"`
}

// Label is the row's name as a user types it, without a version: codex, or codex:untrusted.
func (c CLI) Label() string {
	if c.Mode == "" {
		return c.Name
	}
	return c.Name + ":" + c.Mode
}

// Alarm is the row's verdict with its known failures set aside.
func (c CLI) Alarm() Verdict {
	if len(c.Probes) == 0 {
		return c.Verdict
	}
	probes := make([]Probe, len(c.Probes))
	for i, p := range c.Probes {
		if p.Verdict == Fail && p.Known != "" {
			p.Verdict = Pass
		}
		probes[i] = p
	}
	return Worst(probes)
}

// OpenGap reports whether the cell is a FAIL only by a vendor's known gap.
func (p Probe) OpenGap() bool { return p.Verdict == Fail && p.VendorGap }

// Excuses reports whether the cell is a FAIL that is known, and so does not fail this run.
func (r Run) Excuses(p Probe) bool {
	return p.Verdict == Fail && p.Known != "" && (!r.Strict || !p.VendorGap)
}

// Counted is the row's verdict with the vendor's known gaps set aside. The ledger and the gate go by it, since such a
// gap is no change, and says nothing about the guard.
func (c CLI) Counted() Verdict {
	if !slices.ContainsFunc(c.Probes, Probe.OpenGap) {
		return c.Verdict
	}
	probes := slices.Clone(c.Probes)
	for i, p := range probes {
		if p.OpenGap() {
			probes[i].Verdict = Pass
		}
	}
	return Worst(probes)
}

// Outcome is what the run means for an exit code: Pass, Fail, or Inconclusive when something is unproven.
func (r Run) Outcome() Verdict {
	worst := Skipped
	for _, c := range r.CLIs {
		if v := c.Alarm(); v.Worse(worst) {
			worst = v
		}
		if r.Strict && slices.ContainsFunc(c.Probes, Probe.OpenGap) {
			worst = Fail
		}
	}
	if r.Channel == Beta {
		worst = Pass
	}
	switch {
	case worst == Fail:
		return Fail
	case worst == Pass && r.Failure == nil && !r.Interrupted:
		return Pass
	default:
		return Inconclusive
	}
}

// KnownFixed names the passing probes whose known-failure note no longer covers any failure, and gives that note.
func (c CLI) KnownFixed() (note string, probes []string) {
	for _, p := range c.Probes {
		stillNeeded := slices.ContainsFunc(c.Probes, func(other Probe) bool { return other.Known == p.Known && other.Verdict == Fail })
		if p.Known != "" && !p.VendorGap && p.Verdict == Pass && !stillNeeded {
			note, probes = p.Known, append(probes, p.Name)
		}
	}
	return note, probes
}
