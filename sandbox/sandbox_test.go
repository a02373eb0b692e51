package sandbox_test

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/sandbox"
)

func everyRun(string) bool { return true }

// open gives the test an owner of its own, all of whose resources go at its end.
func open(t *testing.T) (*sandbox.Engine, string) {
	c, err := config.Load(config.Flags{})
	require.NoError(t, err)
	engine, err := sandbox.Open("test-" + rand.Text())
	require.NoError(t, err)
	image, err := engine.Image(t.Context(), sandbox.ImageSpec{Base: c.Sandbox.Image, Network: c.Sandbox.InstallNetwork})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, engine.Sweep(context.Background(), everyRun))
		assert.NoError(t, engine.Evict(context.Background(), func(sandbox.Cached) bool { return true }))
	})
	return engine, image
}

func shell(t *testing.T, box *sandbox.Container, line string) (string, error) {
	var out strings.Builder
	_, err := box.Exec(t.Context(), sandbox.Exec{Argv: []string{"sh", "-c", line}, Stdout: &out})
	return strings.TrimSpace(out.String()), err
}

func TestAContainerIsConfined(t *testing.T) {
	t.Setenv("MACHINES_OWN", "x")
	engine, image := open(t)
	cached, err := engine.Cache(t.Context(), "run", rand.Text(), func(string) (string, error) { return "", nil })
	require.NoError(t, err)
	box, err := engine.Start(t.Context(), sandbox.Spec{Run: "run", Image: image, Mounts: []sandbox.Mount{{Volume: cached.Volume, Path: "/opt/cli"}}})
	require.NoError(t, err)
	for line, want := range map[string]string{
		"id -u": "1000",
		"ip=$(tail -n +2 /proc/net/route); echo \"[$ip]\"":                     "[]",
		"awk '/^(CapBnd|NoNewPrivs)/ {print $2}' /proc/$$/status":              "0000000000000000\n1",
		"touch /opt/cli/x 2>&1 | grep -o Read-only":                            "Read-only",
		"ls -A /home/canary; echo \"[$MACHINES_OWN]\"":                         "[]",
		"cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max 2>/dev/null": "1024",
	} {
		got, err := shell(t, box, line)
		require.NoError(t, err)
		assert.Equal(t, want, got, line)
	}
}

// goose's installer unpacks with bzip2, droid needs ps, and users' hooks are written for the others.
func TestTheImageHasTheToolsThatInstallersAndHooksNeed(t *testing.T) {
	engine, image := open(t)
	box, err := engine.Start(t.Context(), sandbox.Spec{Run: "run", Image: image})
	require.NoError(t, err)
	missing, err := shell(t, box, "for tool in bzip2 ps jq python3 rg; do command -v $tool >/dev/null || echo $tool; done")
	require.NoError(t, err)
	assert.Empty(t, missing)
}

func TestAHalfFilledVolumeIsNeverReused(t *testing.T) {
	engine, _ := open(t)
	key, volumes := rand.Text(), []string{}
	fill := func(err error) func(string) (string, error) {
		return func(volume string) (string, error) {
			volumes = append(volumes, volume)
			return "note", err
		}
	}
	_, err := engine.Cache(t.Context(), "run", key, fill(errors.New("cut off")))
	require.EqualError(t, err, "cut off")
	for range 2 {
		cached, err := engine.Cache(t.Context(), "run", key, fill(nil))
		require.NoError(t, err)
		require.NoError(t, engine.Sweep(t.Context(), everyRun))
		require.Len(t, volumes, 2, "filled once more, and then found")
		assert.Equal(t, volumes[1], cached.Volume)
		assert.Equal(t, "note", cached.Note)
	}
	assert.NotEqual(t, volumes[0], volumes[1])
}

func TestASweepTakesOnlyItsOwnersEndedRuns(t *testing.T) {
	ours, image := open(t)
	theirs, _ := open(t)
	start := func(engine *sandbox.Engine, run string) *sandbox.Container {
		box, err := engine.Start(t.Context(), sandbox.Spec{Run: run, Image: image})
		require.NoError(t, err)
		return box
	}
	ended, running, foreign := start(ours, "ended"), start(ours, "open"), start(theirs, "ended")
	require.NoError(t, ours.Sweep(t.Context(), func(run string) bool { return run == "ended" }))
	for box, alive := range map[*sandbox.Container]bool{ended: false, running: true, foreign: true} {
		_, err := shell(t, box, "true")
		assert.Equal(t, alive, err == nil)
	}
}

func TestOneOwnerLeavesAnothersVolumesAlone(t *testing.T) {
	ours, _ := open(t)
	theirs, _ := open(t)
	key, fills := rand.Text(), 0
	cleanUp := func() {
		assert.NoError(t, ours.Sweep(t.Context(), everyRun))
		assert.NoError(t, ours.Evict(t.Context(), func(sandbox.Cached) bool { return true }))
	}
	// The clean-up comes while the volume is being filled, and again once it is finished.
	for range 2 {
		_, err := theirs.Cache(t.Context(), "run", key, func(string) (string, error) {
			if fills++; fills == 1 {
				cleanUp()
			}
			return "", nil
		})
		require.NoError(t, err)
		cleanUp()
	}
	assert.Equal(t, 1, fills)
}

func TestAViewsChangesGoWithItsContainer(t *testing.T) {
	engine, image := open(t)
	start := func(spec sandbox.Spec, line string) string {
		spec.Run, spec.Image = "run", image
		box, err := engine.Start(t.Context(), spec)
		require.NoError(t, err)
		defer box.Remove(t.Context())
		said, err := shell(t, box, line)
		require.NoError(t, err)
		return said
	}
	cached, err := engine.Cache(t.Context(), "run", rand.Text(), func(volume string) (string, error) {
		return start(sandbox.Spec{Mounts: []sandbox.Mount{{Volume: volume, Path: "/guard", Writable: true}}}, "mkdir -p /guard/shop/src; echo first >/guard/shop/src/a"), nil
	})
	require.NoError(t, err)
	viewing := sandbox.Spec{Views: []sandbox.View{{Volume: cached.Volume, Folder: "shop", Path: "/shop"}}}
	for range 2 {
		assert.Equal(t, "first\nchanged", start(viewing, "cd /shop/src; cat *; echo changed >a; echo new >b; cat a"))
	}
}
