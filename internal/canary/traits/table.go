package traits

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

// Tables has a table for the CLIs whose hooks are commands, and one for those whose hooks are plugins.
func (r Report) Tables() string {
	var out strings.Builder
	for _, kind := range []string{"COMMAND HOOKS", "PLUGIN HOOKS"} {
		var rows []string
		for _, cli := range r.CLIs {
			if len(cli.Traits) == 0 || cli.Plugin != (kind == "PLUGIN HOOKS") {
				continue
			}
			head, row := kind+"\tVERSION", cli.Label()+"\t"+excerpt.Line(cli.Version)
			for _, trait := range cli.Traits {
				head, row = head+"\t"+trait.Name, row+"\t"+trait.Outcome
			}
			if rows == nil {
				rows = []string{head}
			}
			rows = append(rows, row)
		}
		if rows != nil {
			table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
			_, _ = fmt.Fprint(table, strings.Join(rows, "\n")+"\n\n")
			_ = table.Flush()
		}
	}
	for _, cli := range r.CLIs {
		switch {
		case cli.Skipped != "":
			fmt.Fprintf(&out, "SKIPPED %s: %s\n", cli.Label(), cli.Skipped)
		case cli.Failure != nil:
			fmt.Fprintf(&out, "ERROR %s: %s\n", cli.Label(), excerpt.Plain(cli.Failure.Error()))
		}
	}
	return out.String() + "Tool names, payload keys and evidence: " + r.Dir + "\n"
}
