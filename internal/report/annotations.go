package report

import (
	"fmt"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// GitHub's runner reads each line of a step's output that starts with :: as a command. Escaped so, text can neither
// start a line nor add a property.
var (
	commandText     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotations are the commands with which a step of GitHub Actions marks each problem in its hook file.
func annotations(run result.Run) string {
	var b strings.Builder
	add := func(level, title string, place result.Place, text string) {
		fmt.Fprintf(&b, "::%s title=%s", level, commandProperty.Replace(title))
		if place.File != "" {
			fmt.Fprintf(&b, ",file=%s,line=%d", commandProperty.Replace(place.File), max(1, place.Line))
		}
		fmt.Fprintf(&b, "::%s\n", commandText.Replace(text))
	}
	if why := unfinished(run); why != "" {
		add("error", "hookcanary", result.Place{}, why)
	}
	for _, p := range problems(run) {
		add(p.level(), p.title(), p.place, p.text())
	}
	for _, warning := range run.Warnings {
		add("warning", "hookcanary", result.Place{}, excerpt.Plain(warning))
	}
	return b.String()
}
