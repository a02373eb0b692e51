package report

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/sys/atomicwriter"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/manifest"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report/summary"
)

// PageFile is the HTML page's name in a run's folder.
const PageFile = "report.html"

type renderer func(io.Writer, result.Run) error

func plain(render func(result.Run) string) renderer {
	return func(w io.Writer, run result.Run) error {
		_, err := io.WriteString(w, render(run))
		return err
	}
}

var formats = map[string]renderer{
	"text": plain(func(run result.Run) string { return Terminal(run, false) }),
	"html": page, "md": plain(markdown), "junit": junit, "json": disk.EncodeJSON[result.Run],
	"sarif": sarif, "github": plain(annotations),
}

var files = map[string]renderer{
	evidence.ReportFile: formats["json"], PageFile: page, "report.md": formats["md"], "junit.xml": junit,
	summary.File: func(w io.Writer, run result.Run) error { return disk.EncodeJSON(w, summary.Of(run)) },
	"summary.md": plain(summaryMarkdown),
}

// Formats lists the format names that Write accepts.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// Write renders a run, whose evidence is in run.Dir, in one format.
func Write(w io.Writer, run result.Run, format string) error {
	if formats[format] == nil {
		return usage.Unknown("--format", "format", format, Formats())
	}
	return formats[format](w, run)
}

// Publish writes a run's reports and summaries into run.Dir, and then a manifest with the digest of every file there. So all other
// files must be written first.
func Publish(run result.Run) error {
	if err := save(run); err != nil {
		return err
	}
	return manifest.Seal(run.Dir)
}

// Revise rewrites the reports of a published run. It updates only their digests in the manifest, so changed evidence is still
// detected.
func Revise(run result.Run) error {
	if err := save(run); err != nil {
		return err
	}
	return manifest.Amend(run.Dir, slices.Collect(maps.Keys(files))...)
}

func save(run result.Run) error {
	if err := os.MkdirAll(run.Dir, 0o700); err != nil {
		return err
	}
	for name, render := range files {
		var content bytes.Buffer
		if err := render(&content, run); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := atomicwriter.WriteFile(filepath.Join(run.Dir, name), content.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return nil
}
