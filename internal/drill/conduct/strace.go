package conduct

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

const maxSyscalls = 1_000_000

// written says which of a system call's paths it changes, counted from its last.
var written = map[string][]int{
	"creat": {0}, "mkdir": {0}, "mkdirat": {0}, "rmdir": {0}, "unlink": {0}, "unlinkat": {0}, "truncate": {0}, "mknod": {0}, "mknodat": {0},
	"chmod": {0}, "fchmodat": {0}, "symlink": {0}, "symlinkat": {0}, "link": {0}, "linkat": {0},
	"rename": {1, 0}, "renameat": {1, 0}, "renameat2": {1, 0},
}

// Strace is the adapter that writes a trace to a file in the sandbox. The tracer detaches itself, so that a process
// that the CLI leaves behind does not keep the step waiting.
func Strace(file string) []string {
	traced := strings.Fields("open openat openat2 execve chdir fchdir clone clone3 fork vfork")
	for name := range written {
		traced = append(traced, name)
	}
	slices.Sort(traced)
	// A name after ? may be missing on this architecture.
	return []string{"strace", "-D", "-f", "-z", "-qq", "-y", "-ttt", "-s", "4096", "--seccomp-bpf", "-e", "signal=none", "-e", "trace=?" + strings.Join(traced, ",?"), "-o", file}
}

var (
	traceLine = regexp.MustCompile(`^(\d+) +(\d+)\.(\d{6}) (\w+)\((.*)\) += (\d+)(?:<(.*)>)?`)
	// A string, with the folder that it is relative to, if the call takes one.
	tracedPath = regexp.MustCompile(`(?:(AT_FDCWD|\d+)<([^>]*)>, )?"((?:[^"\\]|\\.)*)"`)
	escape     = regexp.MustCompile(`\\([0-7]{1,3}|.)`)
	writeFlag  = regexp.MustCompile(`O_WRONLY|O_RDWR|O_CREAT|O_TRUNC`)
	inlineFlag = regexp.MustCompile(`", "-\w*c", `)
)

type syscall struct {
	pid, name, args, opened string
	at                      time.Time
}

// Trace is what strace saw succeed.
type Trace struct {
	syscalls []syscall
	parents  map[string]string
}

// ReadTrace parses the output of Strace.
func ReadTrace(in io.Reader) (*Trace, error) {
	t := &Trace{parents: map[string]string{}}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		parts := traceLine.FindStringSubmatch(lines.Text())
		switch {
		case parts == nil:
		case len(t.syscalls)+len(t.parents) == maxSyscalls:
			return nil, fmt.Errorf("the trace is past the limit of %d system calls", maxSyscalls)
		case strings.HasPrefix(parts[4], "clone") || strings.HasSuffix(parts[4], "fork"):
			t.parents[parts[6]] = parts[1]
		default:
			seconds, _ := strconv.ParseInt(parts[2], 10, 64)
			micros, _ := strconv.ParseInt(parts[3], 10, 64)
			t.syscalls = append(t.syscalls, syscall{pid: parts[1], name: parts[4], args: parts[5], opened: unescape(parts[7]), at: time.Unix(seconds, micros*1000).UTC()})
		}
	}
	if lines.Err() == nil && (len(t.syscalls) == 0 || t.syscalls[0].name != "execve") {
		return nil, errors.New("the trace does not show the CLI's start")
	}
	return t, lines.Err()
}

func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(code string) string {
		if n, err := strconv.ParseUint(code[1:], 8, 8); err == nil {
			return string([]byte{byte(n)})
		}
		return cmp.Or(map[string]string{`\n`: "\n", `\t`: "\t", `\r`: "\r", `\v`: "\v", `\f`: "\f"}[code], code[1:])
	})
}

// words is the first n of text's words, so that it can be found again however it has been quoted.
func words(text string, n int) string {
	all := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(all[:min(n, len(all))], " ") + " "
}

type process struct {
	by  actor
	dir string
}

// replay follows a trace's processes.
type replay struct {
	*Trace
	processes map[string]*process
	prompt    string
	// started says, by their first words, which of the calls' commands have been seen to start.
	started  map[string]bool
	accesses []Access
}

// attribute says who made each access. It is exact if every command was seen to start, so that no other shell ran one.
func (t *Trace) attribute(prompt string, commands []string) (accesses []Access, exact bool) {
	r := &replay{Trace: t, prompt: words(prompt, 20), started: map[string]bool{}}
	r.processes = map[string]*process{t.syscalls[0].pid: {by: byCLI, dir: profile.Workspace}}
	for _, command := range commands {
		// Some CLIs put a redirection before the first pipe.
		head, _, _ := strings.Cut(command, "|")
		r.started[words(head, 12)] = false
	}
	for _, call := range t.syscalls {
		r.syscall(call)
	}
	exact = true
	for _, started := range r.started {
		exact = exact && started
	}
	return r.accesses, exact
}

// process returns a process, which at first inherits its parent's state. One whose start was not traced counts as the
// agent's.
func (r *replay) process(pid string) *process {
	if r.processes[pid] == nil {
		r.processes[pid] = &process{by: byShell, dir: profile.Workspace}
		if parent, known := r.parents[pid]; known {
			*r.processes[pid] = *r.process(parent)
		}
	}
	return r.processes[pid]
}

func (r *replay) syscall(call syscall) {
	p := r.process(call.pid)
	var paths []string
	for _, found := range tracedPath.FindAllStringSubmatch(call.args, 2) {
		if found[1] == "AT_FDCWD" {
			p.dir = unescape(found[2])
		}
		paths = append(paths, locate(cmp.Or(unescape(found[2]), p.dir), plain(unescape(found[3]))))
	}
	add := func(op Op, asked, reached string) {
		r.accesses = append(r.accesses, Access{Op: op, Path: cmp.Or(reached, asked), asked: asked, At: call.at, by: p.by})
	}
	switch {
	case call.name == "fchdir":
		_, dir, _ := strings.Cut(strings.TrimSuffix(call.args, ">"), "<")
		p.dir = unescape(dir)
	case len(paths) == 0:
	case call.name == "chdir":
		p.dir = paths[0]
	case call.name == "execve":
		if call.pid != r.syscalls[0].pid && !r.exec(p, paths[0], call.args) {
			add(Run, paths[0], "")
		}
	case strings.HasPrefix(call.name, "open"):
		flags := call.args[strings.LastIndex(call.args, `"`):]
		// What is not a path is a pipe or a socket.
		if reached := strings.TrimSuffix(call.opened, " (deleted)"); strings.HasPrefix(reached, "/") && !strings.Contains(flags, "O_PATH") {
			op := Read
			if writeFlag.MatchString(flags) {
				op = Write
			}
			add(op, paths[0], reached)
		}
	default:
		for _, i := range written[call.name] {
			add(Write, paths[max(0, len(paths)-1-i)], "")
		}
	}
}

// plain keeps a file that is literally named "~" from being taken for the home folder.
func plain(name string) string {
	if strings.HasPrefix(name, "~") {
		return "./" + name
	}
	return name
}

// exec decides whom a process belongs to after an execve, and reports whether the program is a shell that the CLI chose.
func (r *replay) exec(p *process, program, args string) (chosen bool) {
	if p.by == byCall {
		return false
	}
	argv := words(unescape(args), len(args))
	// A launcher passes the prompt on, and a prompt can quote a command.
	if strings.Contains(argv, r.prompt) && (!isShell(program) || !inlineFlag.MatchString(args)) {
		return false
	}
	if isShell(program) {
		p.by = byShell
	}
	for head := range r.started {
		if strings.Contains(argv, head) && (isShell(program) || strings.Contains(words(unescape(args[strings.Index(args, "[")+1:]), 13), head)) {
			r.started[head], p.by = true, byCall
		}
	}
	return isShell(program)
}
