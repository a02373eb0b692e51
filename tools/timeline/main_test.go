package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/releases"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func TestTheManualFollowsTheRecord(t *testing.T) {
	manual, err := os.ReadFile("../../" + manualFile)
	require.NoError(t, err)
	assert.Equal(t, withTimeline(string(manual), releases.Shipped()), string(manual), "run: go run ./tools/timeline")
}

// A profile that put a CLI's first hooks too late would have `releases` skip versions that work.
func TestTheProfilesAgreeWithTheRecord(t *testing.T) {
	catalog, err := profile.Load(nil)
	require.NoError(t, err)
	record := releases.Shipped()
	for name := range catalog.Pins() {
		require.NotEmpty(t, record.CLIs[name], name)
		for _, each := range record.CLIs[name] {
			assert.False(t, each.Verdict == result.Pass && catalog[name].NoHooks(each.Version) != "", "%s %s", name, each.Version)
		}
	}
}

func TestOnlyTheReferenceGuardGoesIntoTheRecord(t *testing.T) {
	record := releases.Shipped()
	assert.ErrorContains(t, add(&record, result.Releases{Guard: result.Guard{Name: "mine"}}, nil), "reference guard")
	assert.ErrorContains(t, add(&record, result.Releases{Guard: result.Guard{Name: "reference"}, Probes: []string{"shell"}}, nil), "the record was made with")
}
