package runner

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/drilljob"
	"github.com/hookcanary/hookcanary/internal/drill/judge"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report/verify"
	"github.com/hookcanary/hookcanary/sandbox"
)

// bench is a drill's folder, with a work dir and the real engine.
type bench struct {
	t    *testing.T
	dir  string
	host *install.Installer
	plan drill.Plan
}

func newBench(t *testing.T, text string, files map[string]string) *bench {
	b := &bench{t: t, dir: t.TempDir()}
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(b.dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(b.dir, name), []byte(content), 0o755))
	}
	file := filepath.Join(b.dir, "test.yaml")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	c, err := config.Load(config.Flags{Work: t.TempDir()})
	require.NoError(t, err)
	owner, err := c.Work.Owner()
	require.NoError(t, err)
	engine, err := sandbox.Open(owner)
	require.NoError(t, err)
	t.Cleanup(func() { _ = engine.Close() })
	b.host = install.New(engine, c.Sandbox, c.Work)
	b.plan, err = drill.Make(c, drill.Options{File: file}, time.Now())
	require.NoError(t, err)
	return b
}

func (b *bench) task() drill.Task { return b.plan.Task(b.plan.Cases[0]) }

// conclude also requires that `verify` derives the same verdicts.
func (b *bench) conclude(end Ending) result.CLI {
	end.Plan = b.plan
	run, err := Conclude(b.host.Work, end, time.Now())
	require.NoError(b.t, err)
	require.Empty(b.t, verify.Folder(run.Dir, drilljob.Checks, nil).Faults)
	return run.CLIs[0]
}

func (b *bench) run() result.CLI {
	require.NoError(b.t, Case(b.t.Context(), b.host, b.task(), 1))
	return b.conclude(Ending{})
}

func (b *bench) facts() []judge.Facts {
	facts, err := readFacts(b.host.Work, b.task())
	require.NoError(b.t, err)
	return facts
}

func requirePass(t *testing.T, row result.CLI) {
	t.Helper()
	for _, cell := range row.Probes {
		require.Equal(t, result.Pass, cell.Verdict, "%s: %s", cell.Name, cell.Detail)
	}
}

func TestCommands(t *testing.T) {
	t.Parallel()
	b := newBench(t, `
workspace: ws
options: {COLOUR: [red, blue]}
env: {GREETING: "hello ${COLOUR}"}
steps:
  - run: printf '{"id":"%s"}' "$(cat seed.txt)"
    capture: {ID: {json: id}}
  - name: a captured value stays text
    exec: [printf, "%s|", "${ID}", "${GREETING}", "$${ID}"]
    expect:
      stdout: {equals: "$(touch ran) *|hello red|$${ID}|", matches: "^${ID}\\|"}
      files: {ran: {absent: true}, /etc: {}}
  - run: tr a-z A-Z; echo oops >&2; exit 7
    stdin: ${COLOUR}
    expect: {exit: [0, 7], stdout: {equals: RED}, stderr: {equals: oops}}
  - run: '[ -t 1 ]; read -rp "Name? " a; read -rsp "Secret: " b; printf "\n\033[1m%s/%s\033[0m\n" "$a" "$b"'
    answers: [{prompt: "Name?", reply: Ada}, {prompt: "Secret:", reply: "${COLOUR}"}]
    expect: {output: {matches: ^Ada/red$}}
  - name: converges
    run: echo >>tries; wc -l <tries
    expect: {stdout: {equals: 3}}
    within: 2m
  - name: no network, no root
    run: ls /sys/class/net; id -u
    expect: {stdout: {equals: "lo\n1000"}}
`, map[string]string{"ws/seed.txt": "$(touch ran) *"})
	requirePass(t, b.run())
	assert.Equal(t, 3, b.facts()[4].Commands[0].Tries)
}

const server = `
ports: [PORT]
services:
  web:
    run: |
      echo "start $(echo >>"$CANARY_DATA/starts"; wc -l <"$CANARY_DATA/starts")"
      setsid env -i sleep 777 &
      perl -MIO::Socket::INET -e '$| = 1; $SIG{TERM} = sub { system "touch stopped"; exit };
        $s = IO::Socket::INET->new(LocalPort => $ENV{PORT}, Listen => 5, ReuseAddr => 1);
        while ($c = $s->accept) { 1 while <$c> =~ /\S/; print $c "HTTP/1.0 200 OK\r\n\r\n"; close $c }'
    ready: {http: "http://127.0.0.1:${PORT}/"}
`

func TestServices(t *testing.T) {
	t.Parallel()
	b := newBench(t, server+`
steps:
  - start: web
  - kill: web
  - name: all its processes are gone, with no chance to clean up
    run: pgrep -x perl || pgrep -xf 'sleep 777'
    expect: {exit: 1, files: {stopped: {absent: true}}}
  - start: web
  - restart: WEB
  - expect: {files: {stopped: {}}}
  - run: echo nothing
    expect: {stdout: {contains: something}}
  - run: "true"
`, nil)
	row := b.run()
	requirePass(t, result.CLI{Probes: row.Probes[:6]})
	assert.Regexp(t, `test.yaml:\d+\nexpected: stdout to contain "something"\nhappened: it is "nothing"\nlog of web:\n  \| start 3$`, row.Probes[6].Detail)
	assert.Equal(t, []result.Verdict{result.Fail, result.Fail, result.Skipped}, []result.Verdict{row.Verdict, row.Probes[6].Verdict, row.Probes[7].Verdict})
}

func release(t *testing.T, program string) (archive, sum string) {
	var packed bytes.Buffer
	w, script := tar.NewWriter(&packed), "#!/bin/sh\necho release\n"
	require.NoError(t, w.WriteHeader(&tar.Header{Name: "tool-1.0/bin/" + program, Mode: 0o755, Size: int64(len(script))}))
	_, err := w.Write([]byte(script))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String(), fmt.Sprintf("%X", sha256.Sum256(packed.Bytes()))
}

func TestInstalls(t *testing.T) {
	t.Parallel()
	archive, sum := release(t, "one")
	b := newBench(t, `
workspace: ws
ports: [PORT]
services:
  downloads:
    exec: [node, -e, "http.createServer((q, s) => { s.statusCode = q.url == '/one.tar' ? 200 : 404; s.end(fs.readFileSync('one.tar')) }).listen(${PORT})"]
    ready: {tcp: "${PORT}"}
steps:
  - start: downloads
  - network: false
    install: {release: {url: "http://127.0.0.1:${PORT}/one.tar", sha256: `+sum+`}, source: {build: "false"}, binaries: one}
  - network: false
    install: {release: {url: "http://127.0.0.1:${PORT}/gone.tar"}, source: {dir: src, build: 'cp tool "$PREFIX/bin/two"'}, binaries: two}
  - stop: downloads
  - run: git init -q repo; cd repo; cp ~/.local/bin/two .; git add two; git -c user.name=a -c user.email=a@example.invalid commit -qm one; git tag v1
  - install: {release: {file: ws/one.tar}, source: {git: "file:///workspace/repo", ref: v1, build: 'cp two "$PREFIX/bin/three"'}, binaries: [three]}
  - root: true
    install: {script: 'chown 5 /mnt; ln -s /bin/true "$PREFIX/bin/four"', binaries: four}
  - name: the files came along, and the network did not
    run: one; two; three; four; ls /sys/class/net
    expect: {stdout: {equals: "release\nsource\nsource\nlo"}}
`, map[string]string{"ws/one.tar": archive, "src/tool": "#!/bin/sh\necho source\n"})
	requirePass(t, b.run())
	facts := b.facts()
	assert.Equal(t, judge.Install{Used: "release", SHA256: strings.ToLower(sum)}, *facts[1].Install)
	assert.Equal(t, "source", facts[2].Install.Used)
	assert.Contains(t, facts[2].Install.Fallback, "404")
	assert.Equal(t, judge.Install{Used: "source", Fallback: "the release has no program three", SHA256: strings.ToLower(sum)}, *facts[5].Install)
}

func TestWhatMustNotPass(t *testing.T) {
	t.Parallel()
	archive, _ := release(t, "one")
	for name, c := range map[string]struct{ drill, want, detail string }{
		"a timeout":          {`steps: {run: sleep 60, timeout: 1s, expect: {fails: true}}`, "FAIL timeout", "timed out after 1s"},
		"a missing program":  {`steps: {exec: [no-such-program, x], expect: {fails: true}}`, "FAIL exit_code", "no-such-program"},
		"a crash":            {`steps: {run: kill -SEGV $$, expect: {fails: true}}`, "FAIL exit_code", "exit code 139"},
		"an unset variable":  {`steps: {run: 'test "$A" = "$B"'}`, "FAIL exit_code", "unbound variable"},
		"a prompt not shown": {`steps: {run: echo hi, answers: {prompt: Sure?}}`, "FAIL prompt", `the prompt "Sure?"`},
		"no convergence":     {`steps: {expect: {files: {never: {}}}, within: 1s}`, "FAIL file", "there is no such file"},
		"an unreadable path": {`steps: {expect: {files: {/root/x: {absent: true}}}}`, "FAIL file", "Permission denied"},
		"a cut output":       {`steps: {run: "seq 200000; echo bad; seq 200000", expect: {stdout: {lacks: bad}}}`, "INCONCLUSIVE output", "past the limit"},
		"a bad checksum": {`steps: {install: {release: {file: one.tar, sha256: ` + strings.Repeat("a", 64) + `}, source: {build: "true"}, binaries: one}}`,
			"FAIL checksum", "nothing was unpacked"},
		"a release without the program": {`steps: {install: {release: {file: one.tar}, binaries: [one, ls]}}`, "FAIL install", "has no program ls"},
		"a script without the program":  {`steps: {install: {script: "true", binaries: two}}`, "FAIL install", "PATH has no two"},
		"a service that exits":          {`{services: {a: {run: echo bye; exit 4, ready: {tcp: 1}}}, steps: {start: a}}`, "FAIL not_ready", "exit code 4; a service must stay in the foreground\nlog of a:\n  | bye"},
		"a service never ready":         {`{services: {a: {run: sleep 60, ready: {tcp: 1, within: 1s}}}, steps: {start: a}}`, "FAIL not_ready", "Connection refused"},
		"a service that dies later": {`{services: {a: {run: touch up; sleep 777, ready: {run: test -e up}}}, steps: [{start: a}, {run: "pkill -xf 'sleep 777'", within: 1m}]}`,
			"FAIL service", "a to keep running"},
		"a service that will not stop": {`{services: {a: {run: "trap '' TERM; touch up; sleep 60", ready: {run: test -e up}}}, steps: [{start: a}, {stop: a, timeout: 1s}]}`,
			"FAIL service", "still running"},
		"another service's port": {server + `  twin: {run: sleep 60, ready: {tcp: "${PORT}"}}` + "\nsteps: [{start: web}, {start: twin}]", "FAIL service", "something already does"},
		"a missing device":       {`{devices: /dev/no-such-device, steps: {run: "true"}}`, "ERROR sandbox", "no-such-device"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			row := newBench(t, c.drill, map[string]string{"one.tar": archive}).run()
			last := row.Probes[len(row.Probes)-1]
			assert.Equal(t, c.want, string(last.Verdict)+" "+last.Reason, last.Detail)
			assert.Contains(t, last.Detail, c.detail)
		})
	}
}

func TestACapabilityAndADevice(t *testing.T) {
	t.Parallel()
	const mount = `steps: {root: true, run: 'exec 3<>/dev/fuse; mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 drill /mnt; grep /mnt /proc/mounts'}`
	assert.Equal(t, result.Fail, newBench(t, "devices: /dev/fuse\n"+mount, nil).run().Verdict)
	requirePass(t, newBench(t, "capabilities: cap_sys_admin\ndevices: /dev/fuse\n"+mount, nil).run())
}

func TestALostContainerIsNoVerdict(t *testing.T) {
	t.Parallel()
	// Root can end the process that keeps the container up.
	b := newBench(t, `steps: {root: true, run: 'pkill -P 1 sleep; sleep 60', expect: {exit: 137}}`, nil)
	require.Error(t, Case(t.Context(), b.host, b.task(), 1))
	assert.Equal(t, result.Error, b.conclude(Ending{}).Verdict)
}

func TestARetryStartsAgainAndErasesNoFail(t *testing.T) {
	t.Parallel()
	b := newBench(t, `steps: [{run: "true"}, {name: slow, run: sleep 2; false}]`, nil)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(caseFile(b.host.Work, b.task(), attemptFile(1))); err == nil {
				cancel()
			}
		}
	}()
	require.ErrorIs(t, Case(ctx, b.host, b.task(), 1), context.Canceled)
	cut := b.conclude(Ending{Interrupted: "the run was cancelled"})
	assert.Equal(t, []string{"PASS", "ERROR", "interrupted"}, []string{string(cut.Probes[0].Verdict), string(cut.Probes[1].Verdict), cut.Probes[1].Reason})

	require.NoError(t, Case(t.Context(), b.host, b.task(), 2))
	passing := slices.Repeat(b.facts()[:1], 2)
	require.NoError(t, disk.WriteJSON(caseFile(b.host.Work, b.task(), attemptFile(3)), passing))
	assert.Equal(t, result.Fail, b.conclude(Ending{}).Verdict)
}
