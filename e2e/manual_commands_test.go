package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheReferenceOfCommandsIsCurrent(t *testing.T) {
	t.Parallel()
	text := commandReference(newProject(t))
	require.Contains(t, text, "`--max-age DAYS`", "a flag of a nested command")
	requireInManual(t, "commands.md", "commands", text)
}

var (
	helpUsage   = regexp.MustCompile(`(?m)^Usage:\n  (.*?)(?: \[flags\])?$`)
	helpCommand = regexp.MustCompile(`(?m)^  (\S+) +(.*)$`)
	helpFlag    = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--\S+(?: \S+)?)  +(.*)$`)
)

// commandReference lists a command's flags, and then each of its subcommands, as the binary's --help gives them.
func commandReference(p *project, command ...string) string {
	help := helpOf(p, command)
	var out strings.Builder
	for _, flag := range helpFlag.FindAllStringSubmatch(helpSection(help, "Flags"), -1) {
		if flag[1] != "--help" {
			fmt.Fprintf(&out, "- `%s`: %s\n", flag[1], flag[2])
		}
	}
	for _, listed := range helpCommand.FindAllStringSubmatch(helpSection(help, "Available Commands"), -1) {
		name, summary := listed[1], listed[2]
		// Cobra adds these two, and the page's own text mentions them.
		if name == "help" || name == "completion" {
			continue
		}
		subcommand := append(slices.Clone(command), name)
		usage := helpUsage.FindStringSubmatch(helpOf(p, subcommand))
		require.NotNil(p.t, usage, "the usage line of %s", subcommand)
		fmt.Fprintf(&out, "\n## `%s`\n\n%s.\n", strings.TrimPrefix(usage[1], "hookcanary "), summary)
		rest := commandReference(p, subcommand...)
		if strings.HasPrefix(rest, "-") {
			out.WriteString("\n")
		}
		out.WriteString(rest)
	}
	return out.String()
}

func helpOf(p *project, command []string) string {
	return p.start(append([]string{"help"}, command...)...).exits(0).stdout.String()
}

// helpSection returns the lines under a title of a help text, such as "Flags".
func helpSection(help, title string) string {
	_, rest, _ := strings.Cut(help, "\n"+title+":\n")
	lines, _, _ := strings.Cut(rest, "\n\n")
	return lines
}
