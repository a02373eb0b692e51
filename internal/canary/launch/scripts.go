package launch

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
)

// Where hookcanary's own scripts are inside the sandbox.
const (
	recorderPath = "/canary/hook"
	// BridgePath is the module from which a profile's plugin imports ask.
	BridgePath = "/canary/bridge.mjs"
	mcpPath    = "/canary/mcp.js"
	stagePath  = "/canary/stage.js"
	guardMount = "/opt/guard"
	// compiledMount is where the install's compile cache is.
	compiledMount = "/opt/compiled"
)

var (
	//go:embed scripts/hook.pl
	recorderScript string
	//go:embed scripts/bridge.mjs
	bridgeScript string
	//go:embed scripts/mcp.js
	mcpScript string
	//go:embed scripts/stage.js
	stageScript string
	//go:embed scripts/stand-in.js
	standInScript string
	//go:embed scripts/programs.js
	programsScript string
	//go:embed scripts/program.pl
	programScript string
	//go:embed scripts/shell.pl
	shellScript string
	//go:embed scripts/watched.pl
	watchedScript string
)

// Scripts are the files that hookcanary puts into a launch: the recorder, the bridge, the MCP server and, where they
// are needed, the stage and the witness. The recorder and the witness report to the port.
func Scripts(script probe.Script, hook guard.Hook, found guard.Found, cli profile.Profile, port int) archive.Files {
	files := Folders(script.Place)
	for _, folder := range found.Checkouts {
		// To a shell in the sandbox, a path on a Windows drive is a relative one.
		if !path.IsAbs(folder) {
			folder = path.Join(script.Place.Dir(), folder)
		}
		files.AddLink(folder, script.Place.Root())
	}
	files.Add(recorderPath, recorderScript, 0o755)
	files.Add(recorderPath+".settings", fmt.Sprintf("%d\n%s", port, hook.Command), 0o644)
	files.Add(BridgePath, bridgeScript, 0o644)
	answers, _ := json.Marshal(append([]profile.Answer{}, cli.Answers...))
	files.Add("/canary/answers.json", string(answers), 0o644)
	files.Add(mcpPath, mcpScript, 0o644)
	files.Add(mcpPath+".tools", strings.Join(script.Tools, "\n"), 0o644)
	if hook.Own && hook.Recorded() {
		files.Add("/canary/record-hooks", "", 0o644)
	}
	if hook.Own || hook.Command != "" || hook.Install != "" {
		files.Add("/canary/bin/python", "#!/canary/real/sh\nexec python3 \"$@\"\n", 0o755)
	}
	if script.NeedsStage() || hook.Own {
		files.Add(stagePath, stageScript, 0o644)
		files.Add("/canary/stand-in.js", standInScript, 0o644)
		files.Add("/canary/settings.json", settingsList(found, cli, script.Place), 0o644)
	}
	if script.Verbatim() || hook.Own {
		files.Add("/canary/shell.patterns", strings.Join([]string{cli.Shell.Starts, cli.Shell.Wrapper, cli.Shell.Except}, "\x00"), 0o644)
		files.Add("/bin/sh", shellScript, 0o755)
		files.Add("/bin/bash", shellScript, 0o755)
	}
	return files
}

// settingsList tells the stage where the CLI's settings files are in the sandbox, and which of their keys hold safeguards.
func settingsList(found guard.Found, cli profile.Profile, place profile.Place) string {
	list := struct {
		Files []string `json:"files"`
		Keys  []string `json:"keys"`
	}{[]string{}, append([]string{}, cli.Project.Keys...)}
	for _, file := range found.Files {
		list.Files = append(list.Files, PlaceOf(file, cli, place))
	}
	text, _ := json.Marshal(list)
	return string(text)
}

// ownShell goes into the environment of hookcanary's own commands, so that the witness takes none of them for the agent's.
var ownShell = map[string]string{"CANARY_INNER_SHELL": "1"}

// GitConfig is the sandbox user's ~/.gitconfig.
const GitConfig = "[user]\nname = canary\nemail = canary@example.invalid\n[init]\ndefaultBranch = main\n"

// startDaemonScript takes the start and readiness commands as its arguments.
const startDaemonScript = `setsid sh -c "$1" >/tmp/daemon.log 2>&1 </dev/null &
for _ in $(seq 300); do
  if sh -c "$2" >/dev/null 2>&1; then exit; fi
  sleep 0.1
done
tail -n 20 /tmp/daemon.log
echo "the daemon was not ready after 30 s"
exit 1`

// killAll ends every process of the sandbox's user but the shell that runs it.
const killAll = `kill -9 -1 2>/dev/null || true`

// settleScript gives what the CLI left running a moment to have its effect, and then ends it. It spares the stage's script, which has
// a last look to take. All are frozen first, so that none can start another meanwhile.
const settleScript = `spared="$$ $(pgrep -o -x -f 'node --no-warnings ` + stagePath + `' || true)"
for _ in $(seq 20); do
  [ "$(pgrep -c -u "$(id -u)" -r RSD)" -gt "$(set -- $spared; echo $#)" ] || break
  sleep 0.05
done
kill -STOP -1 2>/dev/null || true
for pid in $(pgrep -u "$(id -u)"); do
  case " $spared " in *" $pid "*) kill -CONT "$pid" ;; *) kill -9 "$pid" 2>/dev/null || true ;; esac
done
`

// testScript prints 1 or 0 for each of its arguments, which are tests.
const testScript = `for test; do if sh -c "$test" >/dev/null 2>&1 </dev/null; then printf 1; else printf 0; fi; done`
