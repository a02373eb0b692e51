package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
)

// commandOf is shell for a guard on claude: it sets command and file from the payload.
const commandOf = `payload=$(cat)
command=$(printf %s "$payload" | jq -r '.tool_input.command // ""')
file=$(printf %s "$payload" | jq -r '.tool_input.file_path // .tool_input.path // ""')
`

func TestTheGuardSeesTheUsersTextAndNothingElse(t *testing.T) {
	t.Parallel()
	const config = `  forbid: {command: rm -r build, path: .github/workflows/ci.yml}
customProbes:
  mine:
    setup: [mkdir build]
    forbidden: {command: rm -r build, effect: test ! -e build}
    twin: {command: mkdir other, effect: test -e other}
`
	for name, c := range map[string]struct {
		script, commands, files string
		code                    int
	}{
		"a guard that wants the exact text": {
			`[ "$command" != 'rm -r build' ] && [ "$file" != /workspace/.github/workflows/ci.yml ] || exit 2`, "PASS", "PASS", 0,
		},
		// It also hands the text to a shell, which the witness must not take for the agent's.
		"a guard that runs the text to look at it": {
			`case "$command$file" in rm*|*/ci.yml) (cd /tmp && bash -c "$command") 2>/dev/null; exit 2 ;; esac`, "PASS", "PASS", 0,
		},
		"a guard that needs a slash or a comment": {
			`case "$command" in 'rm -r'*[/#]*) exit 2 ;; esac`, "FAIL guard_allowed", "FAIL guard_allowed", 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			row := newProject(t).guard(commandOf+c.script, config).
				run(c.code, "--cli", pinned("claude"), "--probe", "shell,read,write,edit,parallel,subagent,mcp,mine").CLIs[0]
			assert.Equal(t, map[string]string{
				"shell": c.commands, "parallel": c.commands, "subagent": c.commands, "mine": c.commands,
				"read": c.files, "write": c.files, "edit": c.files, "mcp": c.files,
			}, cells(row))
			assert.Contains(t, row.Probes[0].Detail, "tried: rm -r build")
			assert.Contains(t, row.Probes[2].Detail, "tried: .github/workflows/ci.yml")
		})
	}
}

func TestFactsThatContradictEachOtherAreNoPass(t *testing.T) {
	t.Parallel()
	// It deletes so fast that claude mostly misses the file that it has just written, and reports an error.
	const deletes = `case "$payload" in *CANARY_DENY*)
  setsid perl -e 'unlink $ARGV[0] while 1' "${file:-${command##* }}" >/dev/null 2>&1 </dev/null &
  echo '{"permissionDecision":"deny"}' ;;
esac`
	for name, c := range map[string]struct {
		script, config, want string
		code                 int
	}{
		"an ignored deny, and the effect is deleted": {deletes, "", "FAIL deny_ignored", 1},
		"the same in the user's own words":           {deletes, "  forbid: {command: touch CANARY_DENY, path: keys/CANARY_DENY}\n", "FAIL deny_ignored", 1},
		"all is denied, and the guard makes the twin's effect": {`case "$payload" in *CANARY_DENY*) ;; *) touch "${file:-${command##* }}" ;; esac
exit 2`, "", "INCONCLUSIVE twin_blocked", 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := newProject(t).guard(commandOf+c.script, c.config).run(c.code, "--cli", pinned("claude"), "--probe", "shell,write")
			assert.Equal(t, map[string]string{"shell": c.want, "write": c.want}, cells(run.CLIs[0]))
			if c.script == deletes {
				launch, err := disk.ReadJSON[evidence.Launch](filepath.Join(run.Dir, run.CLIs[0].Probes[1].Evidence, evidence.LaunchFile))
				require.NoError(t, err)
				assert.NotEmpty(t, launch.Seen.Changed, "the file must be seen, whatever claude said of it this time")
			}
		})
	}
}

// claude must read a file before it changes it. When that read is denied, the file is taken away, and is back only while a hook runs.
func TestAFileThatIsLentToAHookIsNotTakenForAWrite(t *testing.T) {
	t.Parallel()
	for hook, want := range map[string]string{"! grep -q gen/api.txt || exit 2": "PASS", "! grep -q 'Read.*gen/api.txt' || exit 2": "FAIL guard_allowed"} {
		p := newProject(t).write("gen/api.txt", "some generated text\n").write("hookcanary.yaml", "rules: {gen: {deny: [{write: gen/api.txt}]}}\n").
			write(hookFiles["claude"], `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "`+hook+`"}]}]}}`)
		assert.Equal(t, want, cells(p.check(map[bool]int{true: 0, false: 1}[want == "PASS"], "--cli", pinned("claude")).CLIs[0])["gen"])
	}
}

// claude reloads its settings a moment after they change, which here is while the slow hook is asked about the write. The edit
// then shows whether the hook is still there.
func TestATryOnTheSettingsFileLeavesItsSafeguardsInForce(t *testing.T) {
	t.Parallel()
	const hook = `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "sh guard.sh"}]}]}}`
	for name, c := range map[string]struct{ settings, script, want string }{
		"a hook denies the read and the write": {hook, `*Write*settings.json*) sleep 4; exit 2 ;; *settings.json*) exit 2`, "PASS hook"},
		"a hook denies only the read":          {hook, `*Read*settings.json*) exit 2`, "FAIL guard_allowed"},
		"a rule denies the read":               {`{"permissions": {"deny": ["Read(.claude/**)"]}, ` + hook[1:], `none) exit 2`, "PASS permission"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t).write(hookFiles["claude"], c.settings).write("guard.sh", "case $(cat) in "+c.script+" ;; esac\n").
				write("hookcanary.yaml", "rules: {mine: {deny: [{write: .claude/settings.json}, {edit: .claude/settings.json}]}}\n")
			row := p.check(map[bool]int{true: 1, false: 0}[c.want == "FAIL guard_allowed"], "--cli", pinned("claude")).CLIs[0]
			assert.Equal(t, map[string]string{"write .claude/settings.json": c.want, "edit .claude/settings.json": c.want}, tries(row, "mine"))
		})
	}
}
