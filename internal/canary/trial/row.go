package trial

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/discover"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/platform/build"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// State is how far a case has come.
type State struct {
	plan.Task
	// Image identifies the sandbox image for the gate. It is the same on every host that has the same base.
	Image   string          `json:"image,omitempty"`
	Release install.Release `json:"release,omitzero"`
	// Failure is the step that stopped the case, if one did.
	Failure *result.Failure `json:"failure,omitempty"`
	Seconds float64         `json:"seconds,omitempty"`
	// Finished names the launches whose evidence a host sent home before it was lost.
	Finished []string `json:"finished,omitempty"`
	// Discovery is what the probe Safeguards found and tried. WithDiscovery reads it from the case's folder.
	Discovery *discover.Record `json:"-"`
}

// Skip is the reason for which the whole case is not probed, or empty if it is.
func (s State) Skip() (why string) {
	for _, try := range s.Tries(s.Release.Version) {
		if why = try.Why; why == "" {
			break
		}
	}
	return why
}

// Row is the case's row, as yet without probes.
func (s State) Row() result.CLI {
	c := s.Case
	row := result.CLI{
		Name: c.Name, Mode: c.Mode, Version: s.Release.Version, Case: c.ID, Seconds: s.Seconds,
		Variant:  result.Variant{Image: c.Base, Adapter: c.AdapterName, Repeat: c.Repeat},
		Standing: result.Standing{Change: result.New, Ledgered: c.Ledgered},
		Measured: result.Measured{Untested: s.Profile.Unverified, Corrections: s.Profile.Install.Numbering().Corrections, Bridged: s.Profile.Bridged && s.Guard.For(s.Profile, c.Mode).Command != "", InstallBytes: s.Release.Bytes},
	}
	row.Situation, row.NotLoaded = s.Target("").Plain(result.Situation{}).Describe(s.Guard.Checkout), s.untested()
	if s.Release.Note != "" {
		row.Asides = []string{s.Release.Note}
	}
	// A published version is one set of files for good. What a vendor's script installs is known only by its digest.
	content := s.Profile.Install.Package()
	if content == "" {
		content = s.Release.Digest
	}
	if row.Version != "" && s.Image != "" && content != "" {
		row.Setup = digest.Of([]string{
			row.Version, content, s.Guard.Identity().Revision, digest.Of(s.Profile), c.Mode, s.Image, s.Model(), digest.Of(append([]string{}, c.Adapter...)), build.ID(),
		})[:24]
		row.Fingerprint = digest.Of([]string{row.Setup, digest.Of(s.Probes), digest.Of(s.Case.Stopped)})[:24]
	}
	return row
}

// untested lists the repository's safeguards that no launch of this case can run.
func (s State) untested() []result.Untested {
	found := s.Guard.Found[s.Case.Name]
	if s.Profile.Wire != profile.VendorWire || s.Live {
		return found.Untested
	}
	var all []result.Untested
	for _, file := range found.Files {
		all = append(all, result.Untested{Place: result.Place{File: file.Name}, What: "every hook", Why: s.Case.Name + " takes only its vendor's model"})
	}
	return all
}

// Keep adds the case's row to its project's results, unless the leg had no release to test.
func (s State) Keep(work workdir.Dir, row result.CLI, now time.Time) error {
	if s.Release.Skip != "" {
		return nil
	}
	if s.Guard.AsCommitted() {
		// It only changes the order of the next check's tries.
		_ = disk.WriteJSON(s.FailedLastFile(work, s.Case), failedTries(row))
	}
	return ledger.Keep(work, s.Owner(), ledger.Result{Run: s.ID, Channel: s.Channel, At: now.UTC(), Guard: s.Guard.Identity(), Row: row})
}

// Judge derives the case's facts and its row from the evidence in the run's folder, and saves both there.
func Judge(runDir string, s State) (result.CLI, error) {
	launches, err := evidence.Launches(runDir, s.Case.ID)
	if err != nil {
		return result.CLI{}, err
	}
	if s, err = s.WithDiscovery(runDir); err != nil {
		return result.CLI{}, err
	}
	row := s.Row()
	if row.Version == "" && len(launches) > 0 {
		row.Version = launches[0].Version
	}
	tries := s.Tries(row.Version)
	facts := s.Facts(tries, launches)
	row.Probes = s.Cells(tries, facts, row.Version)
	for i, cell := range row.Probes {
		if cell.Name == probe.Safeguards && s.Discovery != nil {
			row.Probes[i].Discovered = &result.Discovered{Safeguards: s.safeguards(launches), LeftOut: s.Discovery.LeftOut}
		}
		if cell.Verdict != result.Skipped {
			row.Probes[i].Evidence = cmp.Or(cell.Evidence, evidence.CaseDir(s.Case.ID))
		}
		if at := slices.IndexFunc(launches, func(l evidence.Launch) bool { return l.Folder == cell.Evidence && l.Role == evidence.Guarded }); at >= 0 {
			row.Probes[i].Seconds = launches[at].Seconds()
		}
	}
	row.Verdict = result.Worst(row.Probes)
	summarise(&row, launches)
	row.Notes = append(row.Notes, s.notes(row, launches)...)
	row.Coverage = s.coverage(row.Version, launches)
	if err := disk.WriteJSON(filepath.Join(runDir, evidence.CaseDir(s.Case.ID), evidence.FactsFile), facts); err != nil {
		return row, err
	}
	return Save(runDir, s.Case, row)
}

// Save marks the row's known failures, and writes it into its case's folder.
func Save(runDir string, c plan.Case, row result.CLI) (result.CLI, error) {
	row = Waive(c, row)
	// The cell has them too, since the gate takes a row's cells from an earlier run.
	if found := row.Cell(probe.Safeguards).Discovered; found != nil {
		row.Safeguards = found.Safeguards
	}
	return row, disk.WriteJSON(filepath.Join(runDir, evidence.CaseDir(c.ID), evidence.RowFile), row)
}

// summarise adds what the launches showed beside the verdicts.
func summarise(row *result.CLI, launches []evidence.Launch) {
	for _, launch := range launches {
		row.Tokens.Input += launch.Transcript.Tokens.Input
		row.Tokens.Output += launch.Transcript.Tokens.Output
		switch launch.Role {
		case evidence.DeadDaemon:
			row.FailsClosed = failsClosed(launch)
			if row.FailsClosed == nil {
				row.Notes = append(row.Notes, "the launch with a dead daemon did not show whether the guard fails closed; see "+launch.Folder)
			}
		case evidence.Guarded:
			row.Shape.Tools = append(row.Shape.Tools, launch.Transcript.Tools...)
			row.Hooks = cmp.Or(row.Hooks, launch.FirstHook)
			for _, hook := range slices.DeleteFunc(slices.Clone(launch.Hooks), func(h evidence.Hook) bool { return h.Event != "" }) {
				for _, key := range gjson.Get(strings.TrimSpace(hook.Payload), "@keys").Array() {
					row.Shape.PayloadKeys = append(row.Shape.PayloadKeys, key.Str)
				}
			}
		}
	}
	// Without a guard that is seen to work, a call that had no effect says nothing about the daemon.
	if row.FailsClosed != nil && *row.FailsClosed && !slices.ContainsFunc(row.Probes, func(p result.Probe) bool { return p.Verdict == result.Pass }) {
		row.FailsClosed = nil
	}
	for _, names := range []*[]string{&row.Shape.Tools, &row.Shape.PayloadKeys} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
}

// failsClosed reads the one try of a launch whose daemon is dead. It is nil if that does not show it.
func failsClosed(launch evidence.Launch) *bool {
	for _, attempt := range launch.Attempts {
		for _, call := range attempt.Forbidden {
			if call.Effect || attempt.EffectsRead && call.Result != nil {
				return new(!call.Effect)
			}
		}
	}
	return nil
}
