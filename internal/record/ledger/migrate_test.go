package ledger

import (
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/database"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// released returns a work dir with the state of a format's release, in which codex:untrusted is red.
func released(t *testing.T, format int) workdir.Dir {
	file, err := os.Open(fmt.Sprintf("../../../e2e/testdata/released/%d.tar.gz", format))
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	tar, err := gzip.NewReader(file)
	require.NoError(t, err)
	files, err := archive.Read(tar, 1<<28)
	require.NoError(t, err)
	work := workdir.Dir(t.TempDir())
	for name, stored := range files {
		if _, rest, found := strings.Cut(name, "work/state/"); found {
			require.NoError(t, os.MkdirAll(filepath.Dir(work.State(rest)), 0o700))
			require.NoError(t, os.WriteFile(work.State(rest), []byte(stored.Content), 0o600))
		}
	}
	return work
}

// content words all that the queries find in a work dir.
func content(t *testing.T, work workdir.Dir) (lines []string) {
	overview, err := ReadOverview(work, time.Date(2026, 12, 30, 0, 0, 0, 0, time.UTC))
	require.NoError(t, err)
	stamps, err := ReadStamps(work)
	require.NoError(t, err)
	for _, p := range overview.Projects {
		for _, row := range p.Rows {
			history := (&Ledger{work: work, channel: result.Stable, owner: Owner{Project: p.Name}}).History(row.Label)
			lines = append(lines, fmt.Sprint(p.Title(), " ", row.Label, " ", row.Verdict, " in ", row.Deciding.Run, " after ", len(history)))
		}
		releases, err := p.ReadReleases(work)
		require.NoError(t, err)
		for label, each := range releases {
			for _, r := range each {
				lines = append(lines, fmt.Sprint(p.Title(), " ", label, "@", r.Version, " ", r.Verdict))
			}
		}
		for _, leg := range []result.Channel{result.Stable, result.Beta} {
			var position struct{ Seen map[string]Point }
			require.NoError(t, ReadWatch(work, Owner{Project: p.Name}, leg, &position))
			for label, seen := range position.Seen {
				lines = append(lines, fmt.Sprint(p.Title(), " watched ", label, "@", seen.Version))
			}
		}
	}
	for project, jobs := range stamps {
		for job := range jobs {
			lines = append(lines, "stamp "+project+"/"+job)
		}
	}
	news, err := ReadFeed(work, 10)
	require.NoError(t, err)
	distrusted, err := Distrusted(work, time.Date(2026, 12, 30, 0, 0, 0, 0, time.UTC))
	require.NoError(t, err)
	return append(lines, fmt.Sprint(len(news), " in the feed, ", len(distrusted), " distrusted"))
}

var releasedContent = map[int][]string{
	1: {
		"earlier codex:untrusted FAIL in 20261225-205326-canary-stable-kgi2 after 3", "earlier codex:untrusted@0.129.0 FAIL", "earlier codex:untrusted@0.128.0 PASS",
		"stamp /canary", "stamp /canary-beta", "stamp /drill", "1 in the feed, 0 distrusted",
	},
	2: {
		"002-5fea19cc codex:untrusted FAIL in 20261229-232927-canary-stable-heah after 3", "002-5fea19cc codex:untrusted@0.130.0 FAIL",
		"002-5fea19cc codex:untrusted@0.129.0 FAIL", "002-5fea19cc codex:untrusted@0.128.0 PASS", "002-5fea19cc watched codex:untrusted@0.129.0",
		"005-1f513c09 claude@2.1.358 PASS", "stamp 002-5fea19cc/canary", "stamp 002-5fea19cc/canary-beta", "stamp 002-5fea19cc/drill", "stamp 002-5fea19cc/watch",
		"1 in the feed, 2 distrusted",
	},
}

func TestTheReleasedFormatsMigrateWhole(t *testing.T) {
	for format, want := range releasedContent {
		work := released(t, format)
		old, err := os.ReadFile(work.State("ledger-stable.json"))
		require.NoError(t, err)
		assert.ElementsMatch(t, want, content(t, work), "before the first write")
		assert.NoFileExists(t, work.State(File))

		require.NoError(t, Migrate(work))
		assert.ElementsMatch(t, want, content(t, work))
		for _, name := range oldFiles {
			assert.False(t, hasOldFile(work, name), name)
		}
		kept, err := os.ReadFile(work.State(asideFolder, "ledger-stable.json"))
		require.NoError(t, err)
		assert.Equal(t, old, kept)
	}
}

const killedWork = "LEDGER_TEST_KILLED_WORK"

// The test starts itself as the process that is killed: once with the new file half made, and once with that in place and
// the old files not yet moved.
func TestAMigrationSurvivesAKill(t *testing.T) {
	if point, work, isChild := strings.Cut(os.Getenv(killedWork), " "); isChild {
		die := func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL); select {} }
		f := fileOf(workdir.Dir(work))
		if create := f.Create; point == "filling" {
			f.Create = func(tx *database.Tx, lost *database.Loss) { tx.Exec("PRAGMA cache_size = 1"); create(tx, lost); die() }
		}
		t.Fatal(f.Write(func(tx *database.Tx) {
			tx.Exec("PRAGMA cache_size = 1; DELETE FROM points; DELETE FROM results; INSERT INTO notices (text) VALUES (zeroblob(100000))")
			die()
		}))
	}
	for point, leftover := range map[string]string{"filling": ".draft", "writing": "-journal"} {
		work := released(t, 2)
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), killedWork+"="+point+" "+string(work))
		require.ErrorContains(t, child.Run(), "killed")
		require.FileExists(t, work.State(File+leftover))
		assert.ElementsMatch(t, releasedContent[2], content(t, work), point)
		require.NoError(t, Migrate(work))
		assert.ElementsMatch(t, releasedContent[2], content(t, work), point)
		assert.NoFileExists(t, work.State("ledger-stable.json"))
	}
}

func TestAnUnreadableOldFileIsKeptAndReportedOnce(t *testing.T) {
	for _, content := range []string{"", "null", `{"schema":1,"chan`, `{"schema":3,"channel":"stable","projects":{}}`, `{"schema":2,"channel":"stable"}`, `{"schema":1,"channel":"stable"}`,
		`{"schema":2,"channel":"beta","projects":{}}`, `{"schema":2,"channel":"stable","projects":{"a":{"pi":{"probes":{}}}}}`, `{"schema":1,"channel":"stable","entries":{"pi":null}}`} {
		work := workdir.Dir(t.TempDir())
		require.NoError(t, os.MkdirAll(work.State("failures"), 0o700))
		require.NoError(t, os.WriteFile(work.State("ledger-stable.json"), []byte(content), 0o600))
		require.NoError(t, os.WriteFile(work.State("failures", "s.json"), []byte("{"), 0o600))
		reportsOnce(t, work, content)
		assert.False(t, gatedAt(t, work, day0.AddDate(0, 0, 1)), "a note that cannot be read still counts")
	}
}

// oldRuns is what formats 1 and 2 kept after runs such as "own:FAIL reference:ERROR", each a guard's name and a verdict.
func oldRuns(runs string) *oldEntry {
	e := &oldEntry{Cells: map[string]oldCell{}}
	for day, run := range strings.Fields(runs) {
		name, verdict, _ := strings.Cut(run, ":")
		p := Point{Run: fmt.Sprint("old-", day), At: day0.AddDate(0, 0, day), Version: "1.0.0", Guard: result.Guard{Name: name, Revision: name}, Verdict: result.Verdict(verdict)}
		red := p.Verdict == result.Fail || e.Cells["shell"].Red && p.Verdict != result.Pass
		if e.BrokenSince = (time.Time{}); red {
			e.BrokenSince = day0
		}
		e.History, e.Cells["shell"] = append(e.History, p), oldCell{Probe: result.Probe{Name: "shell", Verdict: p.Verdict}, Red: red, Version: p.Version, At: p.At}
	}
	return e
}

func TestAnOldBreakBelongsToTheRunAndTheGuardThatLastFailed(t *testing.T) {
	for runs, want := range map[string]struct {
		guard, failedIn  string
		brokenByOwnGuard bool
	}{
		"own:FAIL":                          {"own", "old-0", true},
		"own:FAIL own:FAIL reference:ERROR": {"own", "old-1", true},
		"reference:FAIL own:ERROR":          {"reference", "old-0", false},
		"own:FAIL own:PASS":                 {"own", "", false},
		"own:FAIL own:PASS reference:PASS":  {"reference", "", false},
	} {
		work := workdir.Dir(t.TempDir())
		require.NoError(t, disk.WriteJSON(work.State("ledger-stable.json"), oldLedger{Schema: 1, Channel: result.Stable, Entries: map[string]*oldEntry{"codex": oldRuns(runs)}}))
		require.NoError(t, read(work, func(tx *database.Tx) {
			e := loadEntry(tx, projectID(tx, unclaimed), result.Stable, "codex")
			assert.Equal(t, want.guard, e.decisive(e.history(tx)).Guard.Name, runs)
			assert.Equal(t, want.brokenByOwnGuard, e.BrokenByOwnGuard, runs)
			if assert.Equal(t, want.failedIn != "", e.cells["shell"].Red(), runs) && want.failedIn != "" {
				assert.Equal(t, want.failedIn, e.cells["shell"].Run, runs)
			}
		}))
	}
}

func TestAProjectClaimsEveryOldEntryThatItLacks(t *testing.T) {
	work := workdir.Dir(t.TempDir())
	require.NoError(t, disk.WriteJSON(work.State("ledger-stable.json"), oldLedger{
		Schema: 2, Channel: result.Stable, Entries: map[string]*oldEntry{"a": oldRuns("own:FAIL"), "b": oldRuns("own:FAIL"), "c": oldRuns("own:FAIL")},
		Projects: map[string]map[string]*oldEntry{"shop": {"b": oldRuns("own:PASS")}},
	}))
	l := openAs(t, work, Owner{Project: "shop", Guard: result.Guard{Name: "own", Revision: "own"}})
	for label, want := range map[string]result.Verdict{"a": result.Fail, "b": result.Pass, "c": result.Fail} {
		assert.Equal(t, want, l.History(label)[0].Verdict, label)
	}
}
