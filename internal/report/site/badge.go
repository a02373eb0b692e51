package site

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

// standing is the state of some projects in a few words.
type standing struct {
	Verdict result.Verdict
	Text    string
}

// Standing is the state of all projects.
func (v *view) Standing() standing { return v.standingOf(v.Projects) }

// standingOf is PASS only if every CLI has passed lately, and hookcanary itself is well. It then gives the date of the oldest
// of those results, since a badge in a folder of files does not age by itself.
func (v *view) standingOf(projects []*project) standing {
	var broken, unproven []string
	var oldest time.Time
	for _, p := range projects {
		for _, r := range p.Rows {
			switch {
			case r.Verdict == result.Fail:
				broken = append(broken, r.Label)
			case r.Verdict == result.Skipped, r.Verdict == result.Pass && r.Survey:
			case r.Verdict != result.Pass || r.Stale:
				unproven = append(unproven, r.Label)
			case oldest.IsZero() || r.Last.At.Before(oldest):
				oldest = r.Last.At
			}
		}
	}
	list := func(labels []string) string {
		if labels = slices.Compact(slices.Sorted(slices.Values(labels))); len(labels) > 3 {
			labels = append(labels[:3], "more")
		}
		return strings.Join(labels, ", ")
	}
	switch {
	case len(broken) > 0:
		return standing{result.Fail, "broken in " + list(broken)}
	case len(unproven) > 0:
		return standing{result.Inconclusive, "unproven in " + list(unproven)}
	case len(v.Problems) > 0:
		return standing{result.Inconclusive, "unproven, since hookcanary has a problem"}
	case oldest.IsZero():
		return standing{result.Inconclusive, "not proven yet"}
	}
	return standing{result.Pass, "proven " + oldest.UTC().Format(time.DateOnly)}
}

var badgeColours = map[result.Verdict]string{result.Pass: "#14632e", result.Fail: "#b3201a", result.Inconclusive: "#6f4b00"}

func (v *view) badge(projects ...*project) file {
	const labelWidth, letterWidth, margins = 48, 7, 14
	s := v.standingOf(projects)
	return page("badge.svg", struct {
		Text, Colour string
		Width        int
	}{s.Text, badgeColours[s.Verdict], labelWidth + margins + letterWidth*utf8.RuneCountInString(s.Text)})
}
