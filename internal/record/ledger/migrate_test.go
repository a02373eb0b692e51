package ledger

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// oldEntry is what schema 1 kept after runs such as "own:F reference:E", each a guard's name and a row.
func oldEntry(runs string) *entry {
	e := &entry{Cells: map[string]cell{}}
	for day, run := range strings.Fields(runs) {
		name, letters, _ := strings.Cut(run, ":")
		guard := result.Guard{Name: name, Revision: name}
		e.History = append(e.History, e.advance(&result.Run{ID: fmt.Sprint(day), Finished: day0.AddDate(0, 0, day), Guard: guard}, row(letters)))
	}
	return e
}

func TestAnOldBreakBelongsToTheGuardThatLastFailed(t *testing.T) {
	for runs, want := range map[string]struct {
		guard            string
		brokenByOwnGuard bool
	}{
		"own:F":                   {"own", true},
		"own:F reference:E":       {"own", true},
		"reference:F own:E":       {"reference", false},
		"own:F own:P":             {"own", false},
		"own:F own:P reference:P": {"reference", false},
	} {
		e := oldEntry(runs)
		(&file{Schema: 1, Entries: entries{"codex": e}}).migrate()
		assert.Equal(t, want.guard, e.decisive().Guard.Name, runs)
		assert.Equal(t, want.brokenByOwnGuard, e.BrokenByOwnGuard, runs)
	}
}

func TestAProjectClaimsEveryOldEntryThatItLacks(t *testing.T) {
	// The entries are visited in random order, so there are many of both kinds.
	old, own := entries{}, entries{}
	for i := range 40 {
		old[fmt.Sprint("cli", i)] = oldEntry("own:F")
		if i%2 == 0 {
			own[fmt.Sprint("cli", i)] = oldEntry("own:P")
		}
	}
	l := &Ledger{
		work:  workdir.Dir(t.TempDir()),
		owner: Owner{Project: "shop", Guard: result.Guard{Name: "own", Revision: "own"}},
		file:  file{Entries: old, Projects: map[string]entries{"shop": own}},
	}
	l.claim()
	for i := range 40 {
		assert.Equal(t, i%2 == 1, len(l.entry(fmt.Sprint("cli", i)).red(true)) > 0, i)
	}
}
