package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Row is all that a leg's ledger has of one CLI in one project.
type Row struct {
	// Project is empty for a row of schema 1 that no project has claimed.
	Project, Label string
	// Cells are each probe's latest result, by name.
	Cells map[string]result.Probe
	// History is oldest first, and never empty.
	History []Point
}

// Rows lists a leg's rows by project and label. It writes nothing.
func Rows(work workdir.Dir, channel result.Channel) (rows []Row, err error) {
	data, err := os.ReadFile(path(work, channel))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	f, err := decode(data, channel)
	if err != nil {
		return nil, fmt.Errorf("the %s ledger is unreadable: %w", channel, err)
	}
	projects := map[string]entries{"": f.Entries}
	maps.Copy(projects, f.Projects)
	for project, each := range projects {
		for label, e := range each {
			row := Row{Project: project, Label: label, Cells: map[string]result.Probe{}, History: e.History}
			for name, c := range e.Cells {
				row.Cells[name] = c.Probe
			}
			if project != "" || !e.Guessed {
				rows = append(rows, row)
			}
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Label, b.Label)) })
	return rows, nil
}
