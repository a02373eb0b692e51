// Package repro turns a run that is not green into a bundle that a vendor can read, check and run. It sends nothing.
package repro

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/bisect"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/manifest"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/internal/report"
	"github.com/hookcanary/hookcanary/internal/report/verify"
)

const maxArchive = 8 << 30

// Options say what to bundle, and where.
type Options struct {
	// Out is a folder that is empty or does not exist. With Tar, it is also packed, as Out.tar.gz.
	Out string
	Tar bool
	// CLIs are names or labels. By default, all that are not green.
	CLIs    []string
	Work    workdir.Dir
	Sandbox config.Sandbox
	// Checks verify the run before it is bundled.
	Checks verify.Checks
}

// Made is a bundle that has been written.
type Made struct {
	Dir     string   `json:"dir"`
	Archive string   `json:"archive,omitempty"`
	Scripts []Script `json:"scripts"`
	// HasGuard is set when the bundle holds the guard's own files.
	HasGuard bool `json:"hasGuard"`
	// GuardFiles lists those files, and LeftOut the guard's others.
	GuardFiles []string         `json:"guardFiles,omitempty"`
	LeftOut    []guard.Withheld `json:"leftOut,omitempty"`
	// Notes say why a failure has no script.
	Notes []string `json:"notes,omitempty"`
}

// Script is a file that replays one launch.
type Script struct {
	File   string   `json:"file"`
	Case   string   `json:"case"`
	Of     string   `json:"of"`
	Probes []string `json:"probes"`
}

type bundle struct {
	Options
	Made
	// dir is the draft, which becomes Dir once it is whole.
	dir   string
	run   result.Run
	plan  plan.Plan
	paths *strings.Replacer
}

// Write makes a bundle of a run. The bundle is a run's folder too, which `verify` and `report` take.
func Write(run result.Run, options Options) (Made, error) {
	b := &bundle{Options: options, run: run, Made: Made{Scripts: []Script{}}}
	if err := b.place(); err != nil {
		return Made{}, err
	}
	if err := b.choose(); err != nil {
		return Made{}, err
	}
	// A new manifest would otherwise vouch for evidence that has been changed.
	if checked := verify.Folder(run.Dir, options.Checks, nil); !checked.OK {
		return Made{}, fmt.Errorf("the run's evidence is not sound (%s: %s); `hookcanary verify` names every fault", checked.Faults[0].Path, checked.Faults[0].Problem)
	}
	var err error
	var removeDraft func()
	if err = os.MkdirAll(filepath.Dir(b.Dir), 0o755); err == nil {
		b.dir, removeDraft, err = disk.Scratch(filepath.Dir(b.Dir))
	}
	if err != nil {
		return Made{}, usage.Errorf("--out: %w", err)
	}
	defer removeDraft()
	for _, step := range []func() error{b.copyEvidence, b.explain, b.publish, b.deliver} {
		if err := step(); err != nil {
			return Made{}, err
		}
	}
	return b.Made, nil
}

func (b *bundle) place() (err error) {
	if b.Dir, err = filepath.Abs(b.Out); err != nil {
		return err
	}
	if entries, err := os.ReadDir(b.Dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return usage.Errorf("--out: %s is in use; give a folder that is empty or does not exist", b.Dir)
	}
	if inside, err := filepath.Rel(b.run.Dir, b.Dir); err == nil && filepath.IsLocal(inside) {
		return usage.Errorf("--out: %s lies in the run's own folder, which is sealed", b.Dir)
	}
	if b.Tar {
		b.Archive = b.Dir + ".tar.gz"
		if _, err := os.Lstat(b.Archive); err == nil {
			return usage.Errorf("--tar: %s exists already", b.Archive)
		}
	}
	return nil
}

// choose keeps the CLIs that are not green, each with all its rows, which show the versions and repeats that work.
func (b *bundle) choose() error {
	var all, red []string
	named := func(row result.CLI) func(string) bool {
		return func(name string) bool {
			return strings.EqualFold(strings.TrimSpace(name), row.Name) || strings.EqualFold(strings.TrimSpace(name), row.Label())
		}
	}
	for _, row := range b.run.CLIs {
		if all = append(all, row.Label()); !row.Verdict.Green() && (len(b.CLIs) == 0 || slices.ContainsFunc(b.CLIs, named(row))) {
			red = append(red, row.Label())
		}
	}
	for _, name := range b.CLIs {
		if !slices.ContainsFunc(b.run.CLIs, func(row result.CLI) bool { return named(row)(name) }) {
			return usage.Unknown("--cli", "CLI of this run", name, slices.Compact(all))
		}
	}
	if red == nil {
		return usage.Errorf("there is no failure to reproduce: %s", report.Headline(b.run))
	}
	if b.run.Drill == nil {
		b.run.CLIs = slices.DeleteFunc(slices.Clone(b.run.CLIs), func(row result.CLI) bool { return !slices.Contains(red, row.Label()) })
	}
	b.run.History = maps.Clone(b.run.History)
	maps.DeleteFunc(b.run.History, func(label string, _ []result.Moment) bool { return !slices.Contains(red, label) })
	return nil
}

func (b *bundle) copyEvidence() (err error) {
	from := b.run.Dir
	paths := []string{from, ".", string(b.Work) + "/", "WORK/"}
	b.paths = strings.NewReplacer(paths...)
	// A drill's plan is its own affair, so its folder goes whole.
	if b.run.Drill != nil {
		b.paths = strings.NewReplacer(append(paths, b.run.Drill.File, filepath.Base(b.run.Drill.File))...)
		learnSecrets(b.plan.Guard)
		return b.copyFolder(from, ".")
	}
	if b.plan, err = disk.ReadJSON[plan.Plan](filepath.Join(from, evidence.PlanFile)); err != nil {
		return err
	}
	learnSecrets(b.plan.Guard)
	b.narrowPlan()
	err = errors.Join(b.copyFolder(from, "guard"), b.copyGuard(b.plan.Guard), redacted(b, evidence.PlanFile, &b.plan))
	for _, row := range b.run.CLIs {
		err = errors.Join(err, b.copyFolder(from, evidence.CaseDir(row.Case)))
	}
	return err
}

func (b *bundle) narrowPlan() {
	p := &b.plan
	p.Cases = slices.DeleteFunc(p.Cases, func(c plan.Case) bool {
		return !slices.ContainsFunc(b.run.CLIs, func(row result.CLI) bool { return row.Case == c.ID })
	})
	maps.DeleteFunc(p.Profiles, func(label string, _ profile.Profile) bool {
		return !slices.ContainsFunc(p.Cases, func(c plan.Case) bool { return c.Label() == label })
	})
	// Where the guard came from is no part of its revision, and no business of a vendor's.
	p.Guard.LeftOut = nil
	if p.Guard.AsCommitted() {
		p.Guard.Committed = p.Guard.Located(func(path string) string {
			_, name := filepath.Split(path)
			return name
		})
	} else if p.Guard.Snapshot != "" {
		p.Guard.Dir, p.Guard.Git, p.Guard.Ref = "guard", "", ""
	}
}

// redacted writes a record into the bundle, and reads it back as it stands there.
func redacted[T any](b *bundle, name string, record *T) error {
	var text strings.Builder
	if err := errors.Join(disk.EncodeJSON(&text, *record), b.write(name, text.String(), 0o644)); err != nil {
		return err
	}
	masked, err := disk.ReadJSON[T](filepath.Join(b.dir, name))
	*record = masked
	return err
}

func (b *bundle) explain() error {
	bisect.Explain(b.Work, &b.run)
	if err := redacted(b, evidence.ReportFile, &b.run); err != nil {
		return err
	}
	if b.run.Drill == nil {
		if err := b.writeScripts(); err != nil {
			return err
		}
	}
	return b.writeTexts()
}

func (b *bundle) publish() error {
	b.run.Dir = b.dir
	if err := report.Publish(b.run); err != nil {
		return err
	}
	b.run.Dir = "."
	return errors.Join(redacted(b, evidence.ReportFile, &b.run), manifest.Amend(b.dir, evidence.ReportFile))
}

// deliver moves the draft's content, since the folder may exist and be somebody's current one.
func (b *bundle) deliver() error {
	entries, err := os.ReadDir(b.dir)
	err = cmp.Or(err, os.MkdirAll(b.Dir, 0o755))
	for _, entry := range entries {
		err = cmp.Or(err, os.Rename(filepath.Join(b.dir, entry.Name()), filepath.Join(b.Dir, entry.Name())))
	}
	if err != nil || !b.Tar {
		return err
	}
	file, err := os.OpenFile(b.Archive, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	zip := gzip.NewWriter(file)
	if err = errors.Join(archive.Folder(zip, b.Dir, filepath.Base(b.Dir), maxArchive), zip.Close(), file.Close()); err != nil {
		_ = os.Remove(b.Archive)
	}
	return err
}

func (b *bundle) render(name, template string, data any, mode fs.FileMode) error {
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, template, data); err != nil {
		return err
	}
	return b.write(name, text.String(), mode)
}

// red lists the rows that are not green, the worst first. Of a bisect's, only the first bad release matters, and only the
// probes that it broke: one that fails in the last good release too would make the script fail there.
func (b *bundle) red() []result.CLI {
	rows := slices.DeleteFunc(slices.Clone(b.run.CLIs), func(row result.CLI) bool {
		return row.Verdict.Green() || b.run.Bisect != nil && b.run.Bisect.FirstBad != "" && row.Version != b.run.Bisect.FirstBad
	})
	if found := b.run.Bisect; found != nil && found.FirstBad != "" {
		for i, row := range rows {
			broke := slices.DeleteFunc(slices.Clone(row.Probes), func(p result.Probe) bool { return p.Verdict != result.Fail || !slices.Contains(found.Probes, p.Name) })
			if len(broke) > 0 {
				rows[i].Probes = broke
			}
		}
	}
	slices.SortStableFunc(rows, func(x, y result.CLI) int { return result.WorstFirst(x.Verdict, y.Verdict) })
	return rows
}

func unrepeated(row result.CLI) result.CLI {
	row.Repeat = 0
	return row
}
