package trial

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/sys/atomicwriter"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

const (
	stateFile = "state.json"
	// lateMark joins a run's ID to the suffix of a run that reports one of its FAILs late.
	lateMark = "-late-"
)

// caseFolder matches a path under runs/ as far as its case's folder.
var caseFolder = regexp.MustCompile(`^[^/]+/cases/[^/]+/`)

// Expect saves the state of a case that is about to be launched, so that Store can judge evidence whenever it arrives.
func Expect(work workdir.Dir, s State) error {
	return disk.WriteJSON(work.Run(s.ID, evidence.CaseDir(s.Case.ID), stateFile), s)
}

// Store writes a sandbox worker's files under runs/. It may be repeated, but not while a case is being judged.
// It passes each launch's FAILs to seen before it writes anything.
//
// A case that has been judged takes no more files. If they show a FAIL that its row lacks, that launch goes into the
// folder of a new run, and Store returns the state with which to judge it there.
func Store(work workdir.Dir, files archive.Files, seen func(result.Run)) (late []State, err error) {
	accepted := archive.Files{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		closed := judged(work, name)
		if !closed {
			accepted[name] = files[name]
		}
		var record evidence.Launch
		if path.Base(name) != evidence.LaunchFile || json.Unmarshal([]byte(files[name].Content), &record) != nil {
			continue
		}
		s, err := disk.ReadJSON[State](work.Path("runs", caseFolder.FindString(name), stateFile))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			// It is a drill's launch or a measurement of traits, or its run has been pruned.
		case err != nil:
			return nil, err
		case !closed:
			seen(s.Alone(s.FailedRow(record)))
		default:
			if s = lateState(work, s, path.Dir(name), record); len(s.Probes) > 0 && !exists(work.Run(s.ID, evidence.ReportFile)) {
				late = append(late, s)
				if err := copyLaunch(work, path.Dir(name), s.ID, files, accepted); err != nil {
					return nil, err
				}
			}
		}
	}
	for name, file := range accepted {
		target := work.Path("runs", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), atomicwriter.WriteFile(target, []byte(file.Content), 0o600)); err != nil {
			return nil, err
		}
	}
	return late, nil
}

// judged reports whether a path under runs/ belongs to a run that has its report, or to a case that has its row.
func judged(work workdir.Dir, name string) bool {
	run, _, _ := strings.Cut(name, "/")
	folder := caseFolder.FindString(name)
	return exists(work.Run(run, evidence.ReportFile)) || folder != "" && exists(work.Path("runs", folder, evidence.RowFile))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// lateState is the state of a new run with only the probes that failed in the launch, and not in the case's row.
func lateState(work workdir.Dir, s State, folder string, record evidence.Launch) State {
	// A row that cannot be read has reported nothing.
	row, _ := disk.ReadJSON[result.CLI](work.Run(s.ID, evidence.CaseDir(s.Case.ID), evidence.RowFile))
	failed := s.failedCells(record)
	s.Probes = slices.DeleteFunc(slices.Clone(s.Probes), func(p probe.Probe) bool {
		fails := func(cell result.Probe) bool { return cell.Name == p.Name && cell.Verdict == result.Fail }
		return !slices.ContainsFunc(failed, fails) || slices.ContainsFunc(row.Probes, fails)
	})
	s.ID, s.Started, s.Release.Version = s.ID+lateMark+digest.Of(folder)[:6], record.Started, record.Version
	s.Release.Digest = cmp.Or(record.InstallDigest, record.BinaryDigest)
	return s
}

// copyLaunch adds a launch's files to accepted, under another run: those that arrived in time, and then the late ones.
func copyLaunch(work workdir.Dir, folder, run string, late, accepted archive.Files) error {
	add := func(name, content string) {
		_, rest, _ := strings.Cut(name, "/")
		accepted.Add(path.Join(run, rest), content, 0o600)
	}
	runs := os.DirFS(work.Path("runs"))
	err := fs.WalkDir(runs, folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(runs, name)
		add(name, string(content))
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for name, file := range late {
		if strings.HasPrefix(name, folder+"/") {
			add(name, file.Content)
		}
	}
	return nil
}

// FirstRun is the ID of the run in which a late FAIL was seen.
func (s State) FirstRun() string {
	first, _, _ := strings.Cut(s.ID, lateMark)
	return first
}
