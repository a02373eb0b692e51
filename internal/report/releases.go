package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/npm"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// SpanName names a span's releases, as in "1.2.0 to 1.4.0".
func SpanName(span result.Span) string {
	if span.Count == 1 {
		return span.First
	}
	return span.First + " to " + span.Last
}

// ReleasesText is the terminal's report on a CLI's releases: the spans of releases with the same result, what changed from one
// span to the next, and the range of safe versions.
func ReleasesText(r result.Releases, colour bool) string {
	parts := []string{spanTable(r.Spans, colour), strings.Join(spanChanges(r), "\n")}
	if r.Shipped != nil {
		parts = append(parts, fmt.Sprintf("For comparison, hookcanary's own record of %s. It is about the reference guard, and proves nothing about your set-up:\n%s",
			r.Shipped.Date, spanTable(r.Shipped.Spans, false)))
	}
	if r.Failure != nil {
		parts = append(parts, "ERROR in "+excerpt.Plain(r.Failure.Error()))
	}
	if r.Interrupted != "" {
		parts = append(parts, "Cut short, since "+r.Interrupted+". The same command goes on where this stopped.")
	}
	summary := []string{"Safe: " + r.Safe}
	if r.Safe == npm.NoVersion {
		summary[0] = "Safe: none of these releases"
	}
	for _, gap := range r.Gaps {
		summary = append(summary, fmt.Sprintf("Known gap in %s: %s; seen in %s", gap.Probe, excerpt.Line(gap.Note), gap.Versions))
	}
	kept := len(slices.DeleteFunc(slices.Clone(r.Releases), func(each result.Release) bool { return !each.Kept }))
	summary = append(summary, fmt.Sprintf("Releases of %s: %d, of which %d had a verdict already", r.CLI, len(r.Releases), kept),
		"Guard: "+GuardName(r.Guard), "Probes: "+strings.Join(r.Probes, ", "))
	parts = append(parts, strings.Join(summary, "\n"))
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n\n") + "\n"
}

func spanTable(spans []result.Span, colour bool) string {
	grid := [][]string{{"RELEASES", "COUNT", "VERDICT", ""}}
	for _, span := range spans {
		grid = append(grid, []string{SpanName(span), fmt.Sprint(span.Count), string(span.Verdict), excerpt.Line(span.Reason)})
	}
	return align(grid, colour)
}

// spanChanges returns a paragraph for each span whose first release changed something or is not green, as in "At 1.2.0: ...".
func spanChanges(r result.Releases) (paragraphs []string) {
	first := 0
	for _, span := range r.Spans {
		release, lines := r.Releases[first], slices.Clone(span.Changes)
		if release.Detail != "" {
			lines = append(lines, release.Detail, "evidence: "+release.Evidence)
		}
		if first += span.Count; len(lines) > 0 {
			paragraphs = append(paragraphs, strings.ReplaceAll(excerpt.Plain("At "+span.First+":\n"+strings.Join(lines, "\n")), "\n", "\n    "))
		}
	}
	return paragraphs
}
