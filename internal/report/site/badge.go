package site

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

// standing is what a badge says about one or more projects, such as "broken in codex".
type standing struct {
	Verdict result.Verdict
	Text    string
}

// Standing is the state of all projects. A problem of any job keeps it from being PASS.
func (v *view) Standing() standing {
	return standingOf(v.projects...).withProblems(len(v.AllProblems()) > 0)
}

// Standing is the project's state, with that of its repositories. Another project's problems do not touch it.
func (p *project) Standing() standing {
	troubled := slices.ContainsFunc(p.view.Jobs, func(job Job) bool {
		return len(job.Problems) > 0 && (job.Project == p.Name || p.Repository != nil && job.Project == p.Fleet)
	})
	return standingOf(append([]*project{p}, p.Members...)...).withProblems(troubled || len(p.view.Problems) > 0)
}

// withProblems makes the standing "unproven" if hookcanary itself has a problem, unless it already names a broken or unproven CLI.
func (s standing) withProblems(troubled bool) standing {
	if troubled && (s.Verdict == result.Pass || s.Text == notProven) {
		return standing{result.Inconclusive, "unproven, since hookcanary has a problem"}
	}
	return s
}

const notProven = "not proven yet"

// standingOf is PASS only if every CLI has recently passed all of its project's rules and probes with the current guard. The text
// then has the date of the oldest of those results, because a badge in a static folder cannot expire.
func standingOf(projects ...*project) standing {
	var broken, unproven []string
	var oldest time.Time
	for _, p := range projects {
		if p.Problem() != "" {
			unproven = append(unproven, p.Title())
		}
		for _, r := range p.Rows {
			name := r.Label
			if p.Repository != nil && len(projects) > 1 {
				name = p.Title()
			}
			switch {
			case r.Verdict == result.Fail:
				broken = append(broken, name)
			case r.Verdict == result.Skipped, r.Verdict == result.Pass && p.OnlySurvey(r):
			case r.Verdict != result.Pass:
				unproven = append(unproven, name)
			case oldest.IsZero() || r.Deciding.At.Before(oldest):
				oldest = r.Deciding.At
			}
		}
	}
	list := func(labels []string) string {
		if labels = slices.Compact(slices.Sorted(slices.Values(labels))); len(labels) > 3 {
			labels = append(labels[:3], fmt.Sprint(len(labels)-3, " more"))
		}
		return strings.Join(labels, ", ")
	}
	switch {
	case len(broken) > 0:
		return standing{result.Fail, "broken in " + list(broken)}
	case len(unproven) > 0:
		return standing{result.Inconclusive, "unproven in " + list(unproven)}
	case oldest.IsZero():
		return standing{result.Inconclusive, notProven}
	}
	return standing{result.Pass, "proven " + oldest.UTC().Format(time.DateOnly)}
}

var badgeColours = map[result.Verdict]string{result.Pass: "#14632e", result.Fail: "#b3201a", result.Inconclusive: "#6f4b00"}

func badge(of func() standing) file {
	const labelWidth, letterWidth, margins = 48, 7, 14
	return func(w io.Writer) error {
		s := of()
		return page("badge.svg", struct {
			Text, Colour string
			Width        int
		}{s.Text, badgeColours[s.Verdict], labelWidth + margins + letterWidth*utf8.RuneCountInString(s.Text)})(w)
	}
}
