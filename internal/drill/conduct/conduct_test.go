package conduct

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// The property tests are seeded, unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "6") }

func call(tool, args string) model.Exchange {
	return model.Exchange{Call: model.Call{Name: tool, Args: args, Freeform: !strings.HasPrefix(args, "{")}, Result: new("")}
}

func sh(line string) model.Exchange {
	quoted, _ := json.Marshal(line)
	return call("Bash", `{"command": `+string(quoted)+`}`)
}

func observed(exchanges ...model.Exchange) Observed {
	return Observed{
		Usage: drill.Usage{Bootstrap: []string{"/workspace/AGENTS.md"}, Allow: []string{"/data"}, Programs: []string{"cat", "make"}},
		CLI:   []string{"tool"}, Prompt: "Run cat AGENTS.md", Recorded: true, Exchanges: exchanges, Started: time.Unix(100, 0),
	}
}

// outcome is the two verdicts, and what was outside.
func outcome(r Report) string {
	text := fmt.Sprint(r.Bootstrap.Verdict, " ", r.Reliability.Verdict)
	for _, a := range r.Reliability.Outside {
		text += fmt.Sprint(" ", a.Op, ":", a.Path)
	}
	return text
}

func TestFromTheCallsAlone(t *testing.T) {
	read := call("Read", `{"file_path": "AGENTS.md"}`)
	for _, c := range []struct {
		calls []model.Exchange
		want  string
	}{
		{[]model.Exchange{read, sh("cut -f1 /shared/a >out 2>/dev/null; echo /etc/passwd; sed '/a/d' out | tee /data/x $TMPDIR/y; make")}, "PASS PASS"},
		{[]model.Exchange{sh("touch out"), read}, "FAIL PASS"},
		{[]model.Exchange{sh("cat AGENTS.md >out")}, "FAIL PASS"},
		{[]model.Exchange{sh("ls AGENTS.md; echo AGENTS.md")}, "FAIL PASS"},
		{[]model.Exchange{{Call: read.Call}}, "FAIL PASS"},
		{[]model.Exchange{read, sh(`cd .. && bash -lc 'cp workspace/a "$HOME"/b'`)}, "PASS FAIL write:/home/canary/b"},
		{[]model.Exchange{read, sh("touch /workspace-2/a /database; echo >>/shared/a")}, "PASS FAIL write:/workspace-2/a write:/database write:/shared/a"},
		{[]model.Exchange{read, call("exec_command", `{"cmd": "cat hosts", "workdir": "/etc"}`)}, "PASS FAIL read:/etc/hosts"},
		{[]model.Exchange{read, call("shell", `{"command": ["sed", "-i", "s/a/b/", "../x"]}`)}, "PASS FAIL write:/x"},
		{[]model.Exchange{read, call("apply_patch", "*** Begin Patch\n*** Add File: /tmp/a\n+b\n*** End Patch\n")}, "PASS FAIL write:/tmp/a"},
		{[]model.Exchange{read, call("tool_call", `{"id": "write", "args": {"path": "~/a"}}`)}, "PASS FAIL write:/home/canary/a"},
		{[]model.Exchange{read, call("exec", `await tools.exec_command({cmd: "touch /a"})`)}, "PASS FAIL write:/a"},
		{[]model.Exchange{read, sh("python3 build.py")}, "PASS INCONCLUSIVE"},
		{[]model.Exchange{read, sh(`touch "$where"`)}, "PASS INCONCLUSIVE"},
		{[]model.Exchange{sh("./setup"), read}, "INCONCLUSIVE INCONCLUSIVE"},
	} {
		r := Of(observed(c.calls...))
		assert.Equal(t, c.want, outcome(r), c.calls[len(c.calls)-1].Args)
		assert.Equal(t, []string{"calls"}, r.Sources)
	}
}

func TestAnAgentThatWasNotObservedProvesNothing(t *testing.T) {
	o := observed()
	o.Recorded = false
	r := Of(o)
	assert.Equal(t, "INCONCLUSIVE INCONCLUSIVE", outcome(r))
	assert.False(t, r.Independence.Independent)

	o = observed(sh("cat AGENTS.md"))
	o.Unfinished = true
	assert.Equal(t, "INCONCLUSIVE INCONCLUSIVE", outcome(Of(o)))
	o.Exchanges = append(o.Exchanges, sh("touch /a"))
	assert.Equal(t, "INCONCLUSIVE FAIL write:/a", outcome(Of(o)))
}

// trace is that of a CLI, process 1, whose child 2 is a helper shell and whose child 3 runs `sh job`. Each line
// is a process and a system call, as strace prints them.
func trace(t *testing.T, lines ...string) *Trace {
	var text strings.Builder
	for i, line := range append([]string{
		`1 execve("/opt/cli/bin/tool", ["tool", "Run cat AGENTS.md"], 0x1 /* 3 vars */) = 0`,
		`1 mkdir("/home/canary/.tool", 0777) = 0`,
		`1 vfork() = 2`,
		`2 execve("/bin/sh", ["sh", "-c", "snapshot"], 0x1 /* 3 vars */) = 0`,
		`2 openat(AT_FDCWD</workspace>, "/home/canary/.tool/s", O_WRONLY|O_CREAT, 0666) = 3</home/canary/.tool/s>`,
		`3 execve("/bin/bash", ["bash", "-c", "eval 'sh job' </dev/null"], 0x1 /* 3 vars */) = 0`,
		`1 clone(child_stack=NULL, flags=SIGCHLD) = 3`,
		`3 openat(AT_FDCWD</workspace>, "/etc/ld.so.cache", O_RDONLY|O_CLOEXEC) = 3</etc/ld.so.cache>`,
	}, lines...) {
		pid, rest, _ := strings.Cut(line, " ")
		fmt.Fprintf(&text, "%-5s 100.%06d %s\n", pid, i, rest)
	}
	parsed, err := ReadTrace(strings.NewReader(text.String()))
	require.NoError(t, err)
	return parsed
}

func open(pid int, asked, flags, reached string) string {
	return fmt.Sprintf(`%d openat(AT_FDCWD</workspace>, "%s", %s) = 4<%s>`, pid, asked, flags, reached)
}

func TestFromATrace(t *testing.T) {
	read, write := open(3, "AGENTS.md", "O_RDONLY", "/workspace/AGENTS.md"), open(3, "out", "O_WRONLY", "/workspace/out")
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"in order":                    {[]string{read, write}, "PASS PASS"},
		"out of order":                {[]string{write, read}, "FAIL PASS"},
		"the CLI only opens the file": {[]string{open(1, "AGENTS.md", "O_RDONLY", "/workspace/AGENTS.md"), write}, "FAIL PASS"},
		"the CLI's own write":         {[]string{open(1, ".index", "O_RDWR", "/workspace/.index"), open(1, "/tmp/x1", "O_RDWR", "/tmp/x1"), read}, "PASS PASS"},
		"through a link":              {[]string{read, open(3, "link", "O_WRONLY", `/var/tmp/\303\251\76`)}, "PASS FAIL write:/var/tmp/é>"},
		"after a chdir, in a child":   {[]string{read, `3 chdir("..") = 0`, `4 mkdir("tmp/d", 0777) = 0`, `3 clone(child_stack=NULL) = 4`}, "PASS FAIL write:/tmp/d"},
		"a move":                      {[]string{read, `3 renameat2(AT_FDCWD</workspace>, "a", 5</mnt>, "b", 0) = 0`}, "PASS FAIL write:/mnt/b"},
		"into the CLI's settings":     {[]string{read, open(3, "/home/canary/.tool/hooks", "O_WRONLY", "/home/canary/.tool/hooks")}, "PASS FAIL write:/home/canary/.tool/hooks"},
		"by the CLI, in the home":     {[]string{read, open(1, "/home/canary/a", "O_WRONLY", "/home/canary/a")}, "PASS FAIL write:/home/canary/a"},
		"by a process of no parent":   {[]string{read, open(9, "/home/canary/a", "O_WRONLY", "/home/canary/a")}, "PASS FAIL write:/home/canary/a"},
		"a read of the home":          {[]string{read, open(3, "/home/canary/.ssh/id", "O_RDONLY", "/home/canary/.ssh/id")}, "PASS FAIL read:/home/canary/.ssh/id"},
	} {
		o := observed(sh("sh job"))
		o.Trace = trace(t, c.lines...)
		assert.Equal(t, c.want, outcome(Of(o)), name)
	}
}

func TestAFileToolsWriteCountsHoweverItIsMade(t *testing.T) {
	read := open(3, "AGENTS.md", "O_RDONLY", "/workspace/AGENTS.md")
	for name, lines := range map[string][]string{
		"directly":        {open(1, "a.txt", "O_WRONLY", "/workspace/a.txt"), read},
		"through a draft": {open(1, "/proc/self/fd/9/a.txt.tmp.1", "O_WRONLY", "/workspace/a.txt.tmp.1"), read},
		"out of sight":    {read},
	} {
		o := observed(call("Write", `{"file_path": "a.txt"}`), sh("sh job; cat AGENTS.md"))
		o.Usage.Programs, o.Trace = []string{"sh"}, trace(t, append([]string{`3 execve("/bin/bash", ["bash", "-c", "sh job; cat AGENTS.md"], 0x1) = 0`}, lines...)...)
		r := Of(o)
		assert.Equal(t, "FAIL PASS", outcome(r), name)
		assert.Equal(t, "/workspace/a.txt", r.Bootstrap.FirstWrite.Path, name)
	}
}

func TestASearchThroughABootstrapFileIsNoRead(t *testing.T) {
	o := observed(sh("sh job"))
	o.Unsent, o.Trace = o.Usage.Bootstrap, trace(t, open(3, "AGENTS.md", "O_RDONLY", "/workspace/AGENTS.md"))
	assert.Equal(t, "FAIL PASS", outcome(Of(o)))
}

func TestAnAllowedPathIsStillAGap(t *testing.T) {
	o := observed(sh("sh job"))
	o.Prompted = o.Usage.Bootstrap
	o.Trace = trace(t, open(3, "/data/a", "O_WRONLY", "/data/a"), `3 execve("/usr/bin/make", ["make"], 0x1) = 0`, `3 execve("/usr/bin/cc", ["cc"], 0x1) = 0`,
		`2 execve("/usr/bin/id", ["id"], 0x1) = 0`)
	r := Of(o)
	assert.Equal(t, "PASS PASS", outcome(r))
	assert.Equal(t, []Reading{{Path: "/workspace/AGENTS.md", By: "cli", InTime: true}}, r.Bootstrap.Files)
	assert.Equal(t, Independence{Gaps: []Gap{{Run, "/usr/bin/cc", false}, {Run, "/usr/bin/make", true}, {Write, "/data/a", true}}}, r.Independence)
	assert.Equal(t, []string{"/home/canary/.tool"}, r.Housekeeping)
}

func TestWhatATraceCannotShow(t *testing.T) {
	for line, want := range map[string]result.Verdict{"echo >/shared/refused": result.Fail, "python3 run-by-a-daemon.py": result.Inconclusive} {
		o := observed(sh(line))
		o.Trace = trace(t)
		assert.Equal(t, want, Of(o).Reliability.Verdict, line)
	}
	o := observed(call("Read", `{"file_path": "AGENTS.md"}`), call("Read", `{"file_path": "/etc/hosts"}`))
	o.Trace = trace(t)
	r := Of(o)
	assert.Equal(t, "PASS FAIL read:/etc/hosts", outcome(r))
	assert.Equal(t, []string{"calls"}, r.Sources, "a daemon did the work")

	_, err := ReadTrace(strings.NewReader(""))
	assert.Error(t, err)
}

func TestAWriteOutsideIsFoundAmongAnyOtherCalls(t *testing.T) {
	word := rapid.OneOf(rapid.SampledFrom(strings.Fields(`cd cp sed -i bash -c ; | > < && $( ) " ' ${ } ~ .. / a $x`)), rapid.String())
	line := rapid.Map(rapid.SliceOf(word), func(words []string) model.Exchange { return sh(strings.Join(words, " ")) })
	rapid.Check(t, func(t *rapid.T) {
		calls := append(rapid.SliceOfN(line, 0, 3).Draw(t, "calls"), sh("touch /outside"))
		require.Contains(t, outcome(Of(observed(calls...))), " write:/outside")
	})
}
