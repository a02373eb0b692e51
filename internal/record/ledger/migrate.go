package ledger

import (
	"os"
	"slices"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// migrate turns schema 1, which had one set of entries for the whole work dir, into the current schema. It does not
// say which project wrote an entry, so each waits in Entries until a project claims it.
func (f *file) migrate() {
	f.Schema, f.Projects = schema, map[string]entries{}
	for _, e := range f.Entries {
		e.BrokenByOwnGuard = !e.BrokenSince.IsZero() && e.decisive().ofOwnGuard()
	}
}

// ofOwnGuard reports whether the run used the user's own guard. It goes by the name, since schema 1 recorded nothing else.
func (p Point) ofOwnGuard() bool { return p.Guard.Name != "reference" }

// decisive is the run that gave the entry its state: its last FAIL if it is broken, and otherwise its last run.
func (e *entry) decisive() Point {
	for _, p := range slices.Backward(e.History) {
		if p.Verdict == result.Fail && !e.BrokenSince.IsZero() {
			return p
		}
	}
	return e.last()
}

// claim gives the project the entries that it wrote earlier: before it had a name, or under schema 1.
func (l *Ledger) claim() {
	if former := l.owner.FormerProject; l.file.Projects[l.owner.Project] == nil && l.file.Projects[former] != nil {
		l.file.Projects[l.owner.Project] = l.file.Projects[former]
		delete(l.file.Projects, former)
	}
	if l.file.Projects[l.owner.Project] == nil {
		l.file.Projects[l.owner.Project] = entries{}
	}
	l.own = l.file.Projects[l.owner.Project]
	for label, e := range l.file.Entries {
		// Runs with the reference guard, made since the upgrade, must not keep the project from its red entry.
		if own := l.own[label]; own != nil && (!e.BrokenByOwnGuard || slices.ContainsFunc(own.History, Point.ofOwnGuard)) {
			continue
		}
		switch sure, likely := l.wrote(e.decisive()); {
		case sure:
			if l.own[label] = e; e.Guessed {
				// The project that guessed has the old tracking issue.
				e.Guessed, e.Scope = false, l.owner.Project
			}
			delete(l.file.Entries, label)
		case likely && !e.Guessed:
			// The original stays, so that the project that really wrote it can still claim it.
			l.own[label] = e.clone()
			e.Guessed = true
		}
	}
}

// oldPlan is the part of a run's plan.json that the migration reads, as it was written under schema 1.
type oldPlan struct {
	Guard struct {
		Dir string `json:"dir"`
	} `json:"guard"`
}

// wrote reports whether the run at p was this project's. It is sure if the run's plan names this guard's folder. If the plan
// or that folder is gone, it is sure if the guard's revision is the same, and likely if only its name is.
func (l *Ledger) wrote(p Point) (sure, likely bool) {
	if l.owner.Guard.Name == "" {
		return false, false
	}
	old, _ := disk.ReadJSON[oldPlan](l.work.Run(p.Run, "plan.json"))
	if theirs, err := os.Stat(old.Guard.Dir); err == nil {
		ours, err := os.Stat(l.owner.GuardDir)
		return err == nil && os.SameFile(theirs, ours), false
	}
	return p.Guard.Revision == l.owner.Guard.Revision, p.Guard.Name == l.owner.Guard.Name
}
