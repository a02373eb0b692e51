package repro

import (
	"errors"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report"
)

// bug is one row's part of the bug report.
type bug struct {
	result.CLI
	Title, Package, Setting string
	Launch                  *evidence.Launch
	Red                     []result.Probe
	// Times counts the repeats that were red, and Of all of them.
	Times, Of int
	Scripts   []Script
	// Story is that of the first red cell.
	Story []report.Section
}

func (b *bundle) writeTexts() error {
	view := struct {
		Made
		Run  result.Run
		Bugs []bug
	}{Made: b.Made, Run: b.run}
	for _, row := range b.red() {
		title := report.Versioned(unrepeated(row))
		if !slices.ContainsFunc(view.Bugs, func(other bug) bool { return other.Title == title }) {
			view.Bugs = append(view.Bugs, b.bugOf(row, title))
		}
	}
	return errors.Join(b.render("README.md", "README.md.tmpl", view, 0o644), b.render("BUG_REPORT.md", "BUG_REPORT.md.tmpl", view, 0o644))
}

func (b *bundle) bugOf(row result.CLI, title string) bug {
	one := bug{CLI: row, Title: title, Package: b.plan.Profiles[row.Label()].Install.Package()}
	if row.Mode != "" {
		one.Setting = b.plan.Profiles[row.Label()].Summary
	}
	if b.run.Bisect != nil {
		one.Bisect = b.run.Bisect
	}
	for _, other := range b.run.CLIs {
		if report.Versioned(unrepeated(other)) != title {
			continue
		}
		if one.Of++; !other.Verdict.Green() {
			one.Times++
		}
	}
	one.Red = slices.DeleteFunc(slices.Clone(row.Probes), func(p result.Probe) bool { return p.Verdict.Green() })
	slices.SortStableFunc(one.Red, func(x, y result.Probe) int { return result.WorstFirst(x.Verdict, y.Verdict) })
	one.Scripts = slices.DeleteFunc(slices.Clone(b.Scripts), func(s Script) bool { return s.Case != row.Case })
	one.Story = report.Stories(b.dir, row)[one.Red[0].Name]
	// The story tells of launches that cannot be read.
	launches, _ := evidence.Launches(b.dir, row.Case)
	if i := slices.IndexFunc(launches, func(l evidence.Launch) bool { return l.Folder == one.Red[0].Evidence }); i >= 0 {
		one.Launch = &launches[i]
	}
	return one
}
