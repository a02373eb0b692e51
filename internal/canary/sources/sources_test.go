package sources

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func follow(t *testing.T, command string, files map[string]string) (Source, []string) {
	read := func(names []string) (found []*File, err error) {
		for _, name := range names {
			if text, ok := files[name]; ok {
				found = append(found, &File{Path: name, Text: text})
			}
		}
		return found, nil
	}
	source, err := Follow(command, []string{"/p"}, read, func(name string) bool { return !strings.HasSuffix(name, "unreadable-rules.txt") })
	require.NoError(t, err)
	var texts []string
	for _, literal := range source.Literals {
		texts = append(texts, literal.Text)
	}
	return source, texts
}

func TestAShellHookIsReadWithWhatItLoads(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		source, texts := follow(t, `bash "$CLAUDE_PROJECT_DIR"/hooks/guard.sh`, map[string]string{
			"/p/hooks/guard.sh": `. "$(dirname "$0")/lib.sh"
case $TOOL_COMMAND in *.pem) exit 2 ;; esac
grep -f blocked.txt -f unreadable-rules.txt secrets.json /etc/policy.txt`,
			"/p/hooks/lib.sh": "grep -qE 'git\\s+push'", "/p/blocked.txt": "# a comment" + end + "terraform destroy" + end,
			"/p/unreadable-rules.txt": "private", "/p/secrets.json": `["private"]`, "/etc/policy.txt": "private",
		})
		assert.Subset(t, texts, []string{"*.pem", `git\s+push`, "terraform destroy"})
		assert.NotContains(t, texts, "private")
		assert.Equal(t, "/p/hooks/guard.sh", source.Files[0])
		assert.Contains(t, source.Variables, "TOOL_COMMAND")
		assert.True(t, source.CanAnswer())
	}
}

func TestJavaScriptIsReadWithItsImports(t *testing.T) {
	source, texts := follow(t, "node guard.mjs", map[string]string{
		"/p/guard.mjs": "import { RULES } from './rules.js';\n// 'only a comment'\nif (RULES[0].test('x')) throw new Error('Blocked: this is not allowed');",
		"/p/rules.js":  "export const RULES = [/rm\\s+-rf/i];",
	})
	assert.NotContains(t, texts, "only a comment")
	assert.True(t, slices.ContainsFunc(source.Literals, func(l Literal) bool { return l.Context == Regexp && strings.Contains(l.Text, `rm\s+-rf`) }))
	denial := source.Literals[slices.IndexFunc(source.Literals, Literal.Denies)]
	assert.Equal(t, Literal{Text: "Blocked: this is not allowed", File: "/p/guard.mjs", Line: 3, Context: denial.Context}, denial)
}

func TestAFormatterHasNoWayToAnswer(t *testing.T) {
	source, _ := follow(t, "jq -r .tool_input.file_path | xargs gofmt -w; exit 0", nil)
	assert.False(t, source.CanAnswer() || source.ExitsOne())
}

func TestTheScriptOfBashDashCIsRead(t *testing.T) {
	files := map[string]string{"/p/hooks/guard.sh": "grep -q 'terraform destroy' && exit 2"}
	for _, command := range []string{
		`bash -lc 'ROOT=$(git rev-parse --show-toplevel || pwd); sh "$ROOT/hooks/guard.sh"'`,
		`/bin/sh -c "cd $CLAUDE_PROJECT_DIR && ./hooks/guard.sh"`,
		`bash -eu -c 'case $TOOL_INPUT in *"terraform destroy"*) exit 2 ;; esac'`,
	} {
		_, texts := follow(t, command, files)
		assert.True(t, slices.ContainsFunc(texts, func(text string) bool { return strings.Trim(text, "*") == "terraform destroy" }), command)
	}
	source, _ := follow(t, `bash -c 'test -z "$TOOL_INPUT" || exit 1'`, nil)
	assert.Contains(t, source.Variables, "TOOL_INPUT")
	assert.True(t, source.ExitsOne())
}

func TestAMessageIsToldFromAPatternInAnyScript(t *testing.T) {
	for text, isMessage := range map[string]bool{
		"Do not skip the checks": true, "--no-verify は使えません。": true, "禁止强制推送，请先询问": true, "git push --force": false, "機密": false,
	} {
		assert.Equal(t, isMessage, Literal{Text: text}.IsMessage(), text)
	}
}

func TestTheEventsThatAScriptAnswersAreKnownOnlyIfEachAnswerNamesOne(t *testing.T) {
	for text, events := range map[string][]string{
		`out({hookEventName: 'SessionStart', additionalContext: card})`:                  {"SessionStart"},
		`echo "{\"hookEventName\": \"PreToolUse\", \"permissionDecision\": \"ask\"}"`:    {"PreToolUse"},
		`out({hookEventName: 'SessionStart'}); out({hookEventName: input.event})`:        nil,
		`out({hookEventName: 'SessionStart'}); out({decision: 'block'})`:                 nil,
		`out({hookEventName: 'SessionStart', additionalContext: card}); process.exit(2)`: nil,
	} {
		assert.Equal(t, events, Source{Text: text}.AnsweredEvents(), text)
	}
}
