package install

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

func TestInstallScriptsRunUnlessTheProfileIgnoresThem(t *testing.T) {
	for _, ignore := range []bool{false, true} {
		argv, _ := Argv(profile.Install{NPM: "some-cli", IgnoreScripts: ignore}, Release{Version: "1.0.0"})
		assert.Equal(t, ignore, slices.Contains(argv, "--ignore-scripts"), argv)
	}
}
