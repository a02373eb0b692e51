package ledger

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

func TestFailproofaiStateBecomesHistory(t *testing.T) {
	dir := t.TempDir()
	work, state := workdir.Dir(t.TempDir()), filepath.Join(dir, "integration-suite-state.json")
	t.Setenv(envState, state)
	_, warnings, err := Open(work, result.Stable, shop)
	require.NoError(t, err)
	require.Contains(t, warnings[0], "CANARY_STATE was not imported")

	require.NoError(t, os.WriteFile(state, []byte("\ufeff"+`{"lastRun":"2025-12-31T11:00:00.000Z","clis":{
		"factory":{"probes":{"bash":"FAIL","read":"PASS"},"version":null,"fpSha":null},
		"codex":{"probes":{"bash":"PASS","read":"PASS"},"version":"1.0.0","fpSha":"abc"},
		"pi":{"bash":"PASS","read":"FAIL"}}}`+"\r\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "integration-suite-state-beta.json"),
		[]byte(`{"lastRun":"2025-12-31T11:30:00Z","clis":{"codex":{"probes":{"bash":"ERROR"},"version":"2.0.0","strikes":1}}}`), 0o600))
	_, gated := open(t, work, result.Stable).Gate(row(""), probes, day0)
	require.False(t, gated)
	droid, pi := row("PP"), row("PF")
	droid.Name, pi.Name = "droid", "pi"
	rows := record(t, work, result.Stable, 0, droid, pi, row("PP")).CLIs
	require.Equal(t, []result.Change{result.Recovered, result.Same, result.Same}, []result.Change{rows[0].Change, rows[1].Change, rows[2].Change})
	require.Equal(t, result.Same, record(t, work, result.Stable, 1, droid).CLIs[0].Change, "it is imported once")
	require.True(t, record(t, work, result.Beta, 0, row("FP")).CLIs[0].Incoming)
}

// imported is what a leg takes from a lone state file, without a warning.
func imported(t *testing.T, channel result.Channel, name, clis string) map[string]Point {
	state := filepath.Join(t.TempDir(), name)
	t.Setenv(envState, state)
	require.NoError(t, os.WriteFile(state, []byte(`{"clis":`+clis+`}`), 0o600))
	l, warnings, err := Open(workdir.Dir(t.TempDir()), channel, shop)
	require.NoError(t, err)
	assert.Empty(t, warnings)
	return l.Latest()
}

func TestAnImportedVerdictIsKeptUnlessItIsUnknown(t *testing.T) {
	got := map[string]result.Verdict{}
	for label, p := range imported(t, result.Stable, "state.json", `{"claude":{"bash":"pass"},"codex":{"bash":"FAIL"},"pi":{"bash":"ERROR"},
		"qwen":{"bash":"SKIPPED"},"goose":{"probes":{},"version":"1.0.0"}}`) {
		got[label] = p.Verdict
	}
	assert.Equal(t, map[string]result.Verdict{"claude": result.Pass, "codex": result.Fail, "pi": result.Error, "qwen": result.Inconclusive}, got)
}

func TestAStateFileIsBetasByItsNameOrItsStrikes(t *testing.T) {
	for _, c := range []struct {
		name, strikes string
		leg           result.Channel
	}{
		{"state.json", "null", result.Stable},
		{"state.json", "0", result.Beta},
		{"state-beta.json", "null", result.Beta},
	} {
		for _, leg := range []result.Channel{result.Stable, result.Beta} {
			rows := imported(t, leg, c.name, `{"pi":{"probes":{"bash":"PASS"},"strikes":`+c.strikes+`}}`)
			assert.Equal(t, leg == c.leg, len(rows) == 1, "%v on %s", c, leg)
		}
	}
}
