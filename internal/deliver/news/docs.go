package news

import (
	"fmt"
	"strings"

	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/docs"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

const (
	auditTitle = "[auto] docs audit"
	// How many findings of one kind Slack shows, and the bytes of the issue that all kinds share.
	auditInSlack = 5
	auditInIssue = 56_000
)

// subject is what a docs job worked on, with outside text passed through quote.
func subject(run *docs.Run, quote func(string) string) string {
	if run.Address == "" {
		return quote(run.Dir)
	}
	return quote(run.Address) + " at " + quote(short(run.Base))
}

// Audit is the weekly message, which goes out in a clean week too. Translated is the translate job's last exit, if
// it has one, and tracked says that an issue is kept.
func Audit(run *docs.Run, translated *stamp.Stamp, tracked bool, s Setting) notify.Message {
	icon, sections := ":white_check_mark:", run.Audit.Sections()
	if len(sections) > 0 {
		icon = ":broom:"
	}
	m := notify.Message{Title: fmt.Sprintf("%s *hookcanary, docs audit: %s*", icon, run.Audit.Headline())}
	// Every kind gets its count before any gets its examples, which are what a long message can best lose.
	var examples []string
	for _, section := range sections {
		m.Lines = append(m.Lines, fmt.Sprintf("• %s: %d", section.Title, len(section.Lines)))
		examples = append(examples, "*"+section.Title+"*")
		for _, line := range section.Lines[:min(len(section.Lines), auditInSlack)] {
			examples = append(examples, notify.Code(line))
		}
	}
	m.Lines = append(m.Lines, examples...)
	switch {
	case translated == nil:
		m.Footer = append(m.Footer, "The translate job has never run here.")
	case translated.Exit != 0:
		m.Footer = append(m.Footer, ":warning: The translate job last ran "+schedule.Age(s.Now.Sub(translated.Finished))+" ago, and failed: "+notify.Code(translated.Summary))
	default:
		m.Footer = append(m.Footer, "The translate job last ran "+schedule.Age(s.Now.Sub(translated.Finished))+" ago.")
	}
	for _, caveat := range run.Audit.Caveats() {
		m.Footer = append(m.Footer, ":warning: "+notify.Text(caveat))
	}
	if tracked && len(sections) > 0 {
		m.Footer = append(m.Footer, "The list is kept in the issue "+notify.Code(auditTitle)+" of "+notify.Code(run.GitHub)+".")
	}
	m.Footer = append(append(m.Footer, "Audited "+subject(run, notify.Code)), s.footer(run.ID)...)
	return m
}

// AuditIssue is the one issue of the audit, or what to close it with.
func AuditIssue(run *docs.Run) Tracking {
	sections := run.Audit.Sections()
	var body strings.Builder
	fmt.Fprintf(&body, "The audit of %s on %s has %s.\n", subject(run, excerpt.CodeSpan), run.Started.Format("2006-01-02"), run.Audit.Headline())
	for _, caveat := range run.Audit.Caveats() {
		body.WriteString("\n" + excerpt.CodeSpan(caveat) + "\n")
	}
	for i, section := range sections {
		fmt.Fprintf(&body, "\n### %s (%d)\n\n", section.Title, len(section.Lines))
		end := body.Len() + (auditInIssue-body.Len())/(len(sections)-i)
		for n, line := range section.Lines {
			if body.Len() > end {
				fmt.Fprintf(&body, "- and %d more, which `hookcanary docs audit` lists\n", len(section.Lines)-n)
				break
			}
			body.WriteString("- " + excerpt.CodeSpan(line) + "\n")
		}
	}
	return Tracking{Issue: notify.Issue{Key: run.Job, Title: auditTitle, Body: body.String()}, Close: len(sections) == 0}
}

// Translation is the message for a run that left pages untranslated. One that did not has none.
func Translation(run *docs.Run, s Setting) notify.Message {
	report := run.Translation
	m := notify.Message{Title: ":x: *hookcanary, translate: " + report.Headline() + "*"}
	if report.Stopped != "" {
		m.Lines = append(m.Lines, fmt.Sprintf("It stopped with %d to go: %s", report.Pending, notify.Code(report.Stopped)))
	}
	for _, failure := range report.Failures() {
		m.Lines = append(m.Lines, "• "+notify.Code(failure))
	}
	if run.PullRequest != "" {
		m.Footer = append(m.Footer, "What passed is in "+notify.Link(run.PullRequest, "the pull request")+".")
	}
	m.Footer = append(append(m.Footer, "Translated "+subject(run, notify.Code)), s.footer(run.ID)...)
	return m
}

// DocsCrash is NoReport for a docs job.
func DocsCrash(c Crash, s Setting) notify.Message {
	m := NoReport(c, s)
	m.Lines[0] = "It failed at the step " + notify.Code(c.Step) + "."
	return m
}
