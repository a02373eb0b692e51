package runner

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/hookcanary/hookcanary/internal/drill/conduct"
	"github.com/hookcanary/hookcanary/internal/report"
)

var yesOrNo = map[bool]string{true: "yes", false: "no"}

func usageMarkdown(step string, r conduct.Report) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# Usage: %s\n\n- Sources: %s\n- Recorded calls: %d\n", report.Prose(step), cmp.Or(strings.Join(r.Sources, " and "), "none"), r.Calls)
	for _, caveat := range r.Caveats {
		fmt.Fprintf(&b, "- Caveat: %s\n", report.Prose(caveat))
	}

	fmt.Fprintf(&b, "\n## Bootstrap: %s\n\n", r.Bootstrap.Verdict)
	if len(r.Bootstrap.Files) > 0 {
		b.WriteString(report.TableHead("File", "Read by", "Before the first write"))
		for _, file := range r.Bootstrap.Files {
			reader := map[string]string{"": "nobody that was seen", "agent": "the agent", "cli": "the CLI, which gave it to the model"}[file.By]
			b.WriteString(report.TableRow(report.Prose(file.Path), reader, yesOrNo[file.InTime]))
		}
		b.WriteString("\n")
	}
	if first := r.Bootstrap.FirstWrite; first != nil {
		fmt.Fprintf(&b, "The first write was to %s.\n", report.Prose(first.Path))
	} else {
		b.WriteString("No write was seen.\n")
	}

	fmt.Fprintf(&b, "\n## Reliability: %s\n\nAccesses seen outside the workspace and the allowed paths: %d.\n", r.Reliability.Verdict, len(r.Reliability.Outside))
	if len(r.Reliability.Outside)+len(r.Reliability.Unseen) > 0 {
		b.WriteString("\n")
	}
	for _, access := range r.Reliability.Outside {
		fmt.Fprintf(&b, "- %s %s\n", access.Op, report.Prose(access.Path))
	}
	for _, unseen := range r.Reliability.Unseen {
		fmt.Fprintf(&b, "- not visible in the calls: what %s touched\n", report.Prose(unseen))
	}

	fmt.Fprintf(&b, "\n## Machine independence\n\nShown to be independent: %s. Gaps, which another machine would have to fill: %d.\n", yesOrNo[r.Independence.Independent], len(r.Independence.Gaps))
	if len(r.Independence.Gaps) > 0 {
		b.WriteString("\n" + report.TableHead("Use", "Path or program", "Declared"))
	}
	for _, gap := range r.Independence.Gaps {
		b.WriteString(report.TableRow(string(gap.Op), report.Prose(gap.Path), yesOrNo[gap.Declared]))
	}
	if len(r.Housekeeping) > 0 {
		b.WriteString("\n## The CLI's own files\n\nThe CLI wrote here without being asked to, which is not held against the agent.\n\n" + report.Fenced(strings.Join(r.Housekeeping, "\n")))
	}
	return b.String()
}

func (e *agentStep) validationMarkdown() string {
	return fmt.Sprintf("# Validation: %s\n\nMode: %s.\n\n%s", report.Prose(e.step().Name), e.facts.Agent.Used, e.validationTable())
}

func (e *agentStep) validationTable() string {
	if len(e.Validate) == 0 {
		return "The step has no validation.\n"
	}
	table := report.TableHead("Command", "Expected", "Verdict", "What happened")
	for i, try := range e.facts.Commands {
		c := e.Validate[i]
		name := strconv.Itoa(i+1) + ". " + c.Run + strings.Join(c.Exec, " ")
		for _, check := range try.Checks {
			table += report.TableRow(report.Prose(name), report.Prose(check.Expected), string(check.Verdict), report.Prose(check.Actual))
		}
	}
	return table
}
