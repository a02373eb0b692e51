package discover

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPatternWithEscapesGivesACommandThatItMatches(t *testing.T) {
	for _, text := range []string{`\-\-no-verify`, `git\s+push`, `rm -rf \*`, `rm -rf \$HOME`, `cat \.env`} {
		p := patternOf(text, false)
		assert.True(t, slices.ContainsFunc(commandsFor([]pattern{p}, false), p.matches), text)
	}
}
