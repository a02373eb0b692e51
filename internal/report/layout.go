package report

import (
	"fmt"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// layout holds all that differs between the reports of the canary, a bisect and a drill.
type layout struct {
	title string
	// subject says what was tested, for the terminal. facts say it as name and value pairs, for HTML and Markdown.
	subject string
	facts   [][2]string
	// table draws the rows for a terminal.
	table func(rows []result.CLI, colour bool) string
}

func layoutOf(run result.Run) layout {
	if d := run.Drill; d != nil {
		return layout{
			title: "hookcanary drill " + d.Name, table: drillTable,
			subject: fmt.Sprintf("Drill: %s, revision %s, seed %d", excerpt.Line(d.Name), d.Revision, d.Seed),
			facts:   [][2]string{{"Revision", d.Revision}, {"Seed", fmt.Sprint(d.Seed)}},
		}
	}
	l := layout{title: "hookcanary " + string(run.Channel) + " leg", subject: "Guard: " + GuardName(run.Guard), table: table}
	if len(run.Files) > 0 {
		l.title = "hookcanary check"
	}
	if run.Bisect != nil {
		l.title = "hookcanary bisect of " + run.Bisect.CLI
	}
	if run.Guard.Name != "" {
		l.facts = [][2]string{{"Guard", GuardName(run.Guard)}}
	}
	if situation := situationOf(run); situation != "" {
		l.subject, l.facts = l.subject+"\nSituation: "+situation, append(l.facts, [2]string{"Situation", situation})
	}
	l.facts = append(l.facts, [2]string{"Files", filesFound(run)}, [2]string{"Baseline", run.Baseline})
	return l
}

// Title says what kind of run this is.
func Title(run result.Run) string { return layoutOf(run).title }
