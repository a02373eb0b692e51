package evidence

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Load reads the report in a run's or a bundle's folder, wherever that is now.
func Load(dir string) (result.Run, error) {
	run, err := disk.ReadJSON[result.Run](filepath.Join(dir, ReportFile))
	if err == nil && (run.Schema != result.Schema || run.CLIs == nil) {
		err = fmt.Errorf("%s is not a run's report of schema %d", filepath.Join(dir, ReportFile), result.Schema)
	}
	run.Dir = dir
	return run, err
}

// Runs lists the work dir's runs that have a report, the last to finish first.
func Runs(work workdir.Dir) ([]result.Run, error) {
	entries, err := os.ReadDir(work.Path("runs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var runs []result.Run
	for _, entry := range entries {
		if run, err := Load(work.Run(entry.Name())); err == nil {
			runs = append(runs, run)
		}
	}
	slices.SortStableFunc(runs, func(a, b result.Run) int { return b.Finished.Compare(a.Finished) })
	return runs, nil
}

// Locate finds the folder of a run that is given as a folder, an ID, or "latest".
func Locate(work workdir.Dir, name string) (string, error) {
	if strings.EqualFold(name, "latest") {
		runs, err := Runs(work)
		if err != nil {
			return "", err
		}
		if len(runs) == 0 {
			return "", usage.Errorf("there is no finished run in %s", work.Path("runs"))
		}
		return runs[0].Dir, nil
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return filepath.Abs(name)
	} else if err == nil {
		return "", usage.Errorf("%s is a file; give the folder of a run, or of a bundle once it is unpacked", name)
	}
	if _, err := os.Stat(work.Run(name)); err == nil && filepath.IsLocal(name) {
		return work.Run(name), nil
	}
	return "", usage.Errorf("%q is neither a folder nor a run in %s; give a run's ID, its folder, or latest", name, work.Path("runs"))
}
