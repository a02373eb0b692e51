// Package verify checks a run's or a bundle's folder offline: that no file has changed, and that its verdicts follow from
// its evidence.
package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/manifest"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report/summary"
)

// maxRecord is the size of the largest file that is read. It is far above any that a run writes.
const maxRecord = 256 << 20

// Report is what was checked, and what is wrong.
type Report struct {
	Dir      string  `json:"dir"`
	OK       bool    `json:"ok"`
	Files    int     `json:"files"`
	Cells    int     `json:"cells"`
	Commands int     `json:"commands"`
	Faults   []Fault `json:"faults"`
}

// Fault is one thing that is wrong.
type Fault struct {
	// Path is relative to the folder.
	Path    string `json:"path"`
	Problem string `json:"problem"`
}

// Checker collects the faults of one folder.
type Checker struct {
	Report
	// Run is the folder's report.
	Run result.Run
}

// Checks maps each kind of run to its job's check, which compares the report with the plan and the evidence.
type Checks map[result.Kind]func(*Checker)

// Folder verifies a run's or a bundle's folder. An argument of a recorded command that matches a pattern in forbidden is a fault
// too.
func Folder(dir string, checks Checks, forbidden []*regexp.Regexp) Report {
	c := &Checker{Report: Report{Dir: dir, Faults: []Fault{}}}
	c.digests()
	c.commands(forbidden)
	var ok bool
	if c.Run, ok = Read[result.Run](c, evidence.ReportFile); ok {
		c.rows()
		if check := checks[c.Run.Kind()]; check != nil && c.Run.Schema == result.Schema {
			check(c)
		} else {
			c.Fault(evidence.ReportFile, "this build cannot check a run of kind %q and schema %d", c.Run.Kind(), c.Run.Schema)
		}
	}
	c.OK = len(c.Faults) == 0
	return c.Report
}

// Fault records what is wrong with the file at a path in the folder.
func (c *Checker) Fault(name, format string, args ...any) {
	fault := Fault{Path: excerpt.Line(name), Problem: excerpt.Line(fmt.Sprintf(format, args...))}
	if !slices.Contains(c.Faults, fault) {
		c.Faults = append(c.Faults, fault)
	}
}

// Readable reports whether a record is a plain file inside the folder. If it is not, that is a fault.
func (c *Checker) Readable(name string) bool {
	info, err := os.Lstat(filepath.Join(c.Dir, name))
	switch {
	case !filepath.IsLocal(name):
		c.Fault(name, "it lies outside the folder")
	case errors.Is(err, fs.ErrNotExist):
		c.Fault(name, "it is missing")
	case err != nil:
		c.Fault(name, "%v", err)
	case !info.Mode().IsRegular() || info.Size() > maxRecord:
		c.Fault(name, "it is not a regular file of at most %d MiB", maxRecord>>20)
	default:
		return true
	}
	return false
}

// Read decodes a record. If it cannot, that is a fault.
func Read[T any](c *Checker, name string) (record T, ok bool) {
	if !c.Readable(name) {
		return record, false
	}
	record, err := disk.ReadJSON[T](filepath.Join(c.Dir, name))
	if err != nil {
		c.Fault(name, "it cannot be read: %s", strings.TrimPrefix(err.Error(), filepath.Join(c.Dir, name)+": "))
	}
	return record, err == nil
}

// Same reports whether two records have the same JSON.
func Same[T any](a, b T) bool { return digest.Of(a) == digest.Of(b) }

func (c *Checker) digests() {
	if !c.Readable(manifest.File) {
		return
	}
	files, mismatches, err := manifest.Check(c.Dir)
	if c.Files = files; err != nil {
		c.Fault(manifest.File, "%v", err)
	}
	for _, m := range mismatches {
		c.Fault(m.Path, "%s", m.Problem)
	}
}

// rows makes the checks that all kinds of run share: each row has the worst verdict of its cells, and summary.json matches the
// report.
func (c *Checker) rows() {
	for _, row := range c.Run.CLIs {
		c.Cells += len(row.Probes)
		if worst := result.Worst(row.Probes); row.Verdict != worst {
			c.Fault(evidence.ReportFile, "the verdict of %s is %s, but the worst of its cells is %s", row.Case, row.Verdict, worst)
		}
	}
	if stored, ok := Read[summary.Summary](c, summary.File); ok && !Same(stored, summary.Of(c.Run)) {
		c.Fault(summary.File, "it is not the summary of %s", evidence.ReportFile)
	}
}

// CheckPlan checks that the report has exactly the planned cases and their cells: none is missing, extra or there twice.
func (c *Checker) CheckPlan(cases []string, cellsOf func(id string) []string) {
	var reported []string
	for _, row := range c.Run.CLIs {
		reported = append(reported, row.Case)
		if !slices.Contains(cases, row.Case) {
			continue
		}
		var cells []string
		for _, cell := range row.Probes {
			cells = append(cells, cell.Name)
		}
		c.checkOnce("the cell "+row.Case+"/", cellsOf(row.Case), cells)
	}
	if c.Run.Failure != nil && len(reported) == 0 {
		c.Fault(evidence.ReportFile, "every planned cell is missing, since the run failed at %v", c.Run.Failure)
		return
	}
	c.checkOnce("the case ", cases, reported)
	folders, _ := os.ReadDir(filepath.Join(c.Dir, evidence.CaseDir("")))
	for _, folder := range folders {
		if !slices.Contains(cases, folder.Name()) {
			c.Fault(path.Join(evidence.CaseDir(""), folder.Name()), "this case is extra: it is not in the plan")
		}
	}
}

func (c *Checker) checkOnce(prefix string, planned, reported []string) {
	counts := map[string]int{}
	for _, name := range reported {
		if counts[name]++; !slices.Contains(planned, name) {
			c.Fault(evidence.ReportFile, "%s%s is extra: it is not in the plan", prefix, name)
		}
	}
	for _, name := range planned {
		if n := counts[name]; n == 0 {
			c.Fault(evidence.ReportFile, "%s%s is planned, and missing", prefix, name)
		} else if n > 1 {
			c.Fault(evidence.ReportFile, "%s%s is planned once, and present %d times", prefix, name, n)
		}
	}
}

// VerdictText returns a cell's verdict and reason, as in "FAIL guard_allowed".
func VerdictText(cell result.Probe) string {
	return strings.TrimSpace(string(cell.Verdict) + " " + cell.Reason)
}
