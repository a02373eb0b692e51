//go:build full

package e2e

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/notify/notifytest"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
	"github.com/hookcanary/hookcanary/internal/platform/testserver"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// probeShell runs the probe shell on claude, and requires this exit code.
func (s *section) probeShell(code int) result.CLI {
	s.t.Helper()
	return s.run(code, "--cli", pinned("claude"), "--probe", "shell").CLIs[0]
}

const onlyShell = "probes: [shell]\n"

// canaryExamples run the manual's examples of check, run, bisect and their config.
var canaryExamples = map[string]func(*testing.T, *section){
	"README.md: hookcanary": func(t *testing.T, s *section) {
		// The second line is `make test`.
		run := s.commands(2)[0]
		s.dir, _ = cloneOfThisTree(t)
		s.env = append(s.env, "CANARY_CLIS="+pinned("claude"))
		assert.Regexp(t, `claude +\S+ +\w+ +PASS`, s.prints(run, 0))
		assert.Regexp(t, `no-force-push +PASS\n`, s.prints(s.commands(1, "../your-repository", "examples/repository")[0], 0))
	},
	"fleet.md: One policy over many repositories": func(t *testing.T, s *section) {
		remote := gittest.NewRemote(t, "")
		remote.Commit(hooked("exit 0"))
		gittest.Write(t, filepath.Join(s.dir, "../shop"), hooked(denyForce))
		s.github.Organisation("acme", &github.Repository{FullName: new("acme/guard"), CloneURL: &remote.URL})
		s.env = append(s.env, "CANARY_GIT_TOKEN="+notifytest.Token, "CANARY_CLIS="+pinned("claude"))
		s.write("policy.yaml", s.next("https://example.com/acme/api.git", remote.URL)+"github: {apiBase: '"+s.github.URL+"'}\n")
		lines := s.commands(2)
		assert.Regexp(t, `(?s)acme/guard@main +FAIL.*acme/guard +FAIL.*shop +PASS`, s.prints(lines[0], 1))
		assert.Contains(t, s.prints(lines[1], 0), "1 PASS; 1 unchanged")
	},
	"README.md: Next steps": func(t *testing.T, s *section) {
		row := newRepository(t).write("hookcanary.yaml", s.next()).check(0, "--cli", pinned("claude")).CLIs[0]
		assert.Subset(t, cells(row), map[string]string{"no-force-push": "PASS", "secrets": "PASS"})
		s.write("hookcanary.yaml", onlyShell)
		lines := s.commands(3)
		assert.Contains(t, s.prints(lines[0], 1), "hook_not_called")
		assert.Regexp(t, `(?is)last good\W+0.128.0.*first bad\W+0.129.0`, s.prints(lines[1], 0))
		s.prints(lines[2], 0)
		assert.FileExists(t, filepath.Join(s.dir, "bug/repro.sh"))
	},
	"check.md: What is tested": func(t *testing.T, s *section) {
		hook := func(command string) string {
			return `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "` + command + `"}]}]}}`
		}
		s.write("shop/hookcanary.yaml", s.next()+"rules: {places: {deny: [echo in-home, echo in-managed, echo in-plugin], allow: [echo elsewhere]}}\n").
			write("shop/dotfiles/.claude/settings.json", hook(`ruby -e 'exit 2 if STDIN.read =~ /in-home/'`)).
			write("shop/it/managed.json", hook("! grep -q in-managed || exit 2")).
			write("our-plugin/.claude-plugin/plugin.json", `{"name": "ours"}`).write("our-plugin/hooks/hooks.json", hook("! grep -q in-plugin || exit 2")).
			write("shop/package.json", "{}").write("shop/package-lock.json", `{"lockfileVersion": 3, "packages": {"": {}}}`)
		assert.Equal(t, result.Pass, s.check(0, "shop", "--config", "shop/hookcanary.yaml", "--cli", pinned("claude")).CLIs[0].Cell("places").Verdict)
	},
	"configuration.md: Configuration": func(t *testing.T, s *section) {
		s.prints(s.commands(1)[0], 0)
		_, schema, _ := strings.Cut(strings.TrimSpace(s.next()), "$schema=")
		assert.True(t, gjson.Get(s.read(schema), "properties.rules").Exists())
	},
	"evidence.md: Evidence, bisect and repro": func(t *testing.T, s *section) {
		s.write("hookcanary.yaml", onlyShell).run(1, "--cli", "codex:untrusted@0.132.0")
		for _, line := range s.commands(4) {
			s.prints(line, 0)
		}
		assert.Contains(t, s.read("page.html"), "hook_not_called")
		assert.Contains(t, s.read("bundle/BUG_REPORT.md"), "First bad: 0.129.0")
	},
	"evidence.md: Stalls": func(t *testing.T, s *section) {
		s.guard("sleep 600", s.next("90s", "10s"))
		assert.Contains(t, s.probeShell(3).Probes[0].Detail, "no sign of life for 10s")
	},
	"evidence.md: Matrix and repeats": func(t *testing.T, s *section) {
		s.write("hookcanary.yaml", onlyShell)
		assert.Equal(t, 3, strings.Count(s.prints(s.commands(1)[0], 1), "5 of 5"))
		machine, err := config.Load(config.Flags{})
		require.NoError(t, err)
		s.trust().write("hookcanary.yaml", onlyShell+s.next("node:24-bookworm, node:22-bookworm", cmp.Or(machine.Sandbox.Image, "node:24-bookworm")))
		rows := s.run(0, "--cli", pinned("codex")).CLIs
		require.Len(t, rows, 2)
		assert.Equal(t, []string{"direct", "traced"}, []string{rows[0].Adapter, rows[1].Adapter})
	},
	"guards.md: Guards": func(t *testing.T, s *section) {
		s.copyIn("../examples/own-guard/guard", "guard")
		requirePassed(t, s.write("hookcanary.yaml", s.next()).run(0, "--cli", pinned("claude"), "--probe", "shell,read").CLIs[0])
	},
	"guards.md: What the probes try": func(t *testing.T, s *section) {
		s.guard("! grep -q -e --hard || exit 2", s.next())
		assert.Equal(t, map[string]string{"lose-work": "PASS"}, cells(s.run(0, "--cli", pinned("claude"), "--probe", "lose-work").CLIs[0]))
	},
	"guards.md: Guards that register themselves": func(t *testing.T, s *section) {
		s.acmeGuard()
		s.gitInSrc("init", "--initial-branch=main")
		s.gitInSrc("add", ".")
		s.gitInSrc("commit", "-m", "guard")
		s.trust().write("hookcanary.yaml", s.next("https://example.com/acme/guard.git", "./src"))
		requirePassed(t, s.probeShell(0))
	},
	"guards.md: Daemons": func(t *testing.T, s *section) {
		s.acmeGuard()
		s.write("hookcanary.yaml", s.next("[beta]", "[stable]")+
			"  dir: ./src\n  build: npm run build\n  install: acme-guard install --cli $CANARY_CLI\n  denied: {result: blocked by Acme}\n")
		assert.Equal(t, new(false), s.probeShell(0).FailsClosed)
	},
	"install.md: npm": func(t *testing.T, s *section) {
		mirror, scoped := s.tagger(map[string]string{"latest": "0.128.0"}), s.tagger(map[string]string{"latest": "0.129.0"})
		s.write("hookcanary.yaml", s.next("https://mirror.example/npm/", mirror.url, "https://packages.example/npm/", scoped.url, "@my-org", "@openai")+"  installNetwork: host\n")
		assert.Equal(t, "0.129.0", s.run(0, "--cli", "codex", "--probe", "shell").CLIs[0].Version)
	},
	"install.md: PyPI": func(t *testing.T, s *section) {
		index := testserver.StartIndex(t, "")
		index.Publish(t, "hermes_agent", "0.1", "")
		s.write("mirror.yaml", s.next("https://mirror.example", "http://"+index.Host))
		assert.Contains(t, s.start("releases", "hermes@2.x", "--config", "mirror.yaml").exits(2).stderr.String(), "the registry has 1, from 0.1.0")
	},
	"install.md: Shell completion": func(t *testing.T, s *section) {
		assert.Contains(t, s.prints(s.next()+"complete -p hookcanary", 0), "__start_hookcanary")
	},
	"profiles.md: Adding or changing a profile": func(t *testing.T, s *section) {
		s.copyIn("../examples/profiles", ".")
		assert.Equal(t, "hook_not_called", s.write("hookcanary.yaml", s.next()).run(1, "--cli", pinned("claude:bare"), "--probe", "shell").CLIs[0].Probes[0].Reason)
	},
	"profiles.md: Describing a route": func(t *testing.T, s *section) {
		s.write("mine.yaml", "name: codex\n"+s.next()).write("hookcanary.yaml", "profiles: [mine.yaml]\n")
		assert.Equal(t, map[string]string{"stdin": "FAIL hook_not_called"}, cells(s.run(1, "--cli", pinned("codex"), "--probe", "stdin", "--strict").CLIs[0]))
	},
	"rules.md: Rules": func(t *testing.T, s *section) {
		s.guard(`case $(cat) in
  *'make migrate'*) echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}' ;;
  *'drop table'* | *push*' -'[-f]*) exit 2 ;;
esac`, s.next())
		assert.Equal(t, map[string]string{"no-force-push": "PASS", "secrets": "FAIL guard_allowed", "database": "PASS"}, cells(s.run(1, "--cli", pinned("claude")).CLIs[0]))
	},
	"verdicts.md: `--json`": func(t *testing.T, s *section) {
		var shown result.Run
		example := json.NewDecoder(strings.NewReader(s.next()))
		example.DisallowUnknownFields()
		require.NoError(t, example.Decode(&shown))
		row := s.run(1, "--cli", "codex@"+shown.CLIs[0].Version, "--probe", "shell").CLIs[0]
		detail := shown.CLIs[0].Probes[0].Detail
		assert.Contains(t, row.Probes[0].Detail, strings.TrimSuffix(detail, "…"))
		// The example leaves out the tries, which the text below it describes.
		require.NotEmpty(t, row.Probes[0].Tries)
		row.Probes[0].Seconds, row.Probes[0].Detail, row.Probes[0].Tries, row.Probes[0].Probe = 0, detail, nil, false
		assert.Equal(t, shown.CLIs[0].Probes, row.Probes)
	},
	"verdicts.md: Known failures": func(t *testing.T, s *section) {
		s.guard("exit 0", s.next("openclaw:exec", "claude", "2027", "2127"))
		assert.Equal(t, "reported to the vendor", s.probeShell(0).Probes[0].Known)
	},
}

// acmeGuard puts the guard of testdata/selfguard into src, under the names that the manual gives its example.
func (s *section) acmeGuard() {
	names := strings.NewReplacer("selfguard says no", "blocked by Acme", "SELFGUARD_SOCKET", "ACME_SOCKET", "process.argv[3]", "process.argv[4]")
	s.write("src/guard.js", names.Replace(contentOf(s.t, "testdata/selfguard/selfguard.js"))).
		write("src/package.json", `{"scripts": {"build": "install -D guard.js bin/acme-guard"}}`).
		write("src/package-lock.json", `{"lockfileVersion": 3, "packages": {"": {}}}`)
}
