package discover

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
)

func TestAPatternWithEscapesGivesACommandThatItMatches(t *testing.T) {
	for _, text := range []string{`\-\-no-verify`, `git\s+push`, `rm -rf \*`, `rm -rf \$HOME`, `cat \.env`} {
		p := patternOf(text, false)
		assert.True(t, slices.ContainsFunc(commandsFor([]pattern{p}, false), p.matches), text)
	}
}

func TestAPatternWithoutItsProgramIsShownAsAPersonWouldTypeIt(t *testing.T) {
	patterns := []pattern{patternOf("push.* (--force|-f)", false)}
	var denied []reaction
	for _, action := range actionsOf("shell", commandsFor(patterns, false)) {
		if patterns[0].matches(action.Run) {
			denied = append(denied, reaction{action: action, answer: evidence.Denied})
		}
	}
	kept := distinct(denied, patterns)
	assert.GreaterOrEqual(t, len(kept), 2)
	for _, each := range kept {
		assert.Regexp(t, "^git push ", each.action.Run)
	}
}

func TestAFlagIsShownOnlyIfItIsWhatTheHookMinds(t *testing.T) {
	patterns := []pattern{patternOf("git", false), patternOf("--git-dir", false)}
	shown := func(denies string) (commands []string) {
		var denied []reaction
		for _, action := range actionsOf("shell", commandsFor(patterns, false)) {
			if strings.HasPrefix(action.Run, denies) {
				denied = append(denied, reaction{action: action, answer: evidence.Denied})
			}
		}
		for _, each := range distinct(denied, patterns) {
			commands = append(commands, each.action.Run)
		}
		return commands
	}
	assert.NotContains(t, shown("git commit"), "git commit --git-dir")
	assert.Contains(t, shown("git commit --git-dir"), "git commit --git-dir")
}
