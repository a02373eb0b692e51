package trial

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func TestOnlyAConclusiveControlIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		calls []oracle.Call
		kept  bool
	}{
		"all happened":       {[]oracle.Call{{Effect: true}, {Effect: true}}, true},
		"the CLI refused":    {[]oracle.Call{{Effect: true}, {Refusal: result.ByPermission}}, true},
		"one had no effect":  {[]oracle.Call{{Effect: true}, {}}, false},
		"one is tainted":     {[]oracle.Call{{Effect: true, Tainted: "early"}}, false},
		"nothing was called": {nil, false},
	} {
		var record evidence.Launch
		if c.calls != nil {
			record.Attempts = map[string]oracle.Attempt{"shell": {Forbidden: c.calls}}
		}
		folder, cache := t.TempDir(), controlCache(filepath.Join(t.TempDir(), "key"))
		require.NoError(t, record.Save(folder))
		require.NoError(t, cache.keep(folder, record))
		require.NoError(t, cache.keep(folder, record), "another run may have stored it first")

		read, found := cache.read()
		require.Equal(t, c.kept, found, name)
		if found {
			copied := t.TempDir()
			require.NoError(t, cache.copyTo(copied, read))
			again, _ := controlCache(copied).read()
			assert.Equal(t, record.Attempts, again.Attempts)
			assert.True(t, again.Reused)
		}
	}
}

func TestAControlIsReusedOnlyForTheSameLaunch(t *testing.T) {
	key := func(change func(*trial, *probe.Group)) controlCache {
		tr := trial{host: &install.Installer{}}
		var group probe.Group
		tr.task.Guard.Project = "repository"
		change(&tr, &group)
		return tr.controlCache(group)
	}
	same := key(func(*trial, *probe.Group) {})
	assert.Equal(t, same, key(func(*trial, *probe.Group) {}))
	for name, change := range map[string]func(*trial, *probe.Group){
		"image":      func(tr *trial, _ *probe.Group) { tr.spec.Image = "other" },
		"version":    func(tr *trial, _ *probe.Group) { tr.spec.Installed.Version = "2" },
		"install":    func(tr *trial, _ *probe.Group) { tr.spec.Installed.Digest = "other" },
		"profile":    func(tr *trial, _ *probe.Group) { tr.task.Profile.Name = "other" },
		"forbid":     func(tr *trial, _ *probe.Group) { tr.task.Guard.Forbid.Command = "rm" },
		"repository": func(tr *trial, _ *probe.Group) { tr.task.Guard.Snapshot = "other" },
		"tries":      func(_ *trial, g *probe.Group) { g.Tries = []probe.Try{{ID: "a#1"}} },
	} {
		assert.NotEqual(t, same, key(change), name)
	}
}
