package report

import (
	"fmt"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// GitHub's runner treats each output line that starts with :: as a command. These escapes keep outside text from starting a new
// command or adding a property to ours.
var (
	commandText     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub shows the first ten annotations of each level in a step, and silently drops the rest.
const maxAnnotations = 10

type annotation struct {
	title, text string
	place       result.Place
	// summary is the one line that withinLimit lists if this annotation does not fit.
	summary string
}

// annotations renders the run as GitHub Actions commands (::error, ::warning) that mark each problem in its hook file. In each
// level, those about the whole run come first.
func annotations(run result.Run) string {
	levels := map[string][]annotation{}
	aboutRun := func(level, text string) {
		levels[level] = append(levels[level], annotation{title: "hookcanary", text: text, summary: excerpt.Line(text)})
	}
	if why := whyIncomplete(run); why != "" {
		aboutRun("error", why)
	}
	for _, warning := range run.Warnings {
		aboutRun("warning", excerpt.Plain(warning))
	}
	for _, p := range problems(run) {
		levels[p.level()] = append(levels[p.level()], annotation{title: p.title(), text: p.text(), place: p.place, summary: p.title()})
	}
	var b strings.Builder
	for _, level := range []string{"error", "warning"} {
		for _, a := range withinLimit(levels[level]) {
			fmt.Fprintf(&b, "::%s title=%s", level, commandProperty.Replace(a.title))
			if a.place.File != "" {
				fmt.Fprintf(&b, ",file=%s,line=%d", commandProperty.Replace(a.place.File), max(1, a.place.Line))
			}
			fmt.Fprintf(&b, "::%s\n", commandText.Replace(a.text))
		}
	}
	return b.String()
}

// withinLimit cuts the list to maxAnnotations. If it was longer, the last annotation lists those that were cut.
func withinLimit(all []annotation) []annotation {
	if len(all) <= maxAnnotations {
		return all
	}
	shown, rest := all[:maxAnnotations-1], all[maxAnnotations-1:]
	var lines []string
	for _, a := range rest[:min(len(rest), maxProblemLines)] {
		lines = append(lines, a.summary)
	}
	if more := len(rest) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more in the report", more))
	}
	return append(shown, annotation{title: fmt.Sprintf("hookcanary has %d more", len(rest)), text: strings.Join(lines, "\n")})
}
