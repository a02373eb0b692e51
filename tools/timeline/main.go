// Command timeline rewrites the record of releases that ships with hookcanary, and the manual's table of it. It takes
// files that `hookcanary releases --json` printed under the reference guard, and adds their verdicts to the record.
// Run it from the root of the repository.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/releases"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report"
)

const (
	recordFile = "internal/canary/releases/shipped.json"
	manualFile = "docs/timeline.md"
	start, end = "<!-- generated: timeline -->\n", "<!-- end: timeline -->"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(files []string) error {
	record := releases.Shipped()
	catalog, err := profile.Load(nil)
	if err != nil {
		return err
	}
	for _, file := range files {
		found, err := disk.ReadJSON[result.Releases](file)
		if err == nil {
			err = add(&record, found, catalog)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	manual, err := os.ReadFile(manualFile)
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if err := disk.EncodeJSON(&encoded, record); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(recordFile, encoded.Bytes(), 0o644), os.WriteFile(manualFile, []byte(withTimeline(string(manual), record)), 0o644))
}

// add keeps each release's verdict and reason, and nothing of the machine that measured it.
func add(record *releases.Record, found result.Releases, catalog profile.Catalog) error {
	method := "the reference guard, the scripted model, and the probes " + strings.Join(found.Probes, ", ")
	switch {
	case found.Guard.Name != "reference" || found.Failure != nil || found.Interrupted != "":
		return errors.New("it is not a finished run of the reference guard")
	case record.Method != "" && record.Method != method:
		return fmt.Errorf("the record was made with %s", record.Method)
	}
	record.Date, record.Method = max(record.Date, found.Finished.Format(time.DateOnly)), method
	all := record.CLIs[found.CLI]
	for _, each := range found.Releases {
		all = slices.DeleteFunc(all, func(old result.Release) bool { return old.Version == each.Version })
		all = append(all, result.Release{Version: each.Version, Verdict: each.Verdict, Reason: each.Reason})
	}
	name, _, _ := strings.Cut(found.CLI, ":")
	slices.SortFunc(all, func(a, b result.Release) int { return catalog[name].Install.Numbering().Compare(a.Version, b.Version) })
	record.CLIs[found.CLI] = all
	return nil
}

// withTimeline is the manual's page with the record between its two comments.
func withTimeline(manual string, record releases.Record) string {
	var table strings.Builder
	counts := map[result.Verdict]int{}
	for _, label := range slices.Sorted(maps.Keys(record.CLIs)) {
		for _, span := range record.Spans(label) {
			counts[span.Verdict] += span.Count
			fmt.Fprintf(&table, "| %s | %s | %d | %s | %s |\n", label, report.SpanName(span), span.Count, span.Verdict, span.Reason)
		}
	}
	before, rest, _ := strings.Cut(manual, start)
	_, after, _ := strings.Cut(rest, end)
	return fmt.Sprintf("%s%sMeasured on %s, with %s.\nOf the releases, %d are PASS, %d FAIL, %d ERROR, %d INCONCLUSIVE and %d SKIPPED.\n\n"+
		"| CLI | Releases | Tried | Verdict | Why |\n|---|---|---|---|---|\n%s%s%s", before, start, record.Date, record.Method,
		counts[result.Pass], counts[result.Fail], counts[result.Error], counts[result.Inconclusive], counts[result.Skipped], &table, end, after)
}
