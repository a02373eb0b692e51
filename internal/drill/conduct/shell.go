package conduct

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

const (
	// The parser recurses for each level of nesting.
	maxCommand = 256 << 10
	// unknown stands for a word whose value only running the command would tell.
	unknown = "\x00"
)

// What well-known programs do with their operands.
var (
	builtins = strings.Fields(`: [ alias break continue echo exit export false local printf pwd read return set shift test true type umask unset wait`)
	pathless = strings.Fields(`basename date dirname expr id printenv seq sleep tr uname which whoami`)
	readers  = strings.Fields(`. source cat head tail less more nl wc cut sort uniq diff cmp od paste join tac sha256sum md5sum`)
	// Listers look at names and not at content, so they have not read a bootstrap file.
	listers = strings.Fields(`ls stat du tree realpath readlink`)
	// The first operand of a filter is its program or its pattern.
	filters = strings.Fields(`sed awk grep egrep rg jq`)
	writers = strings.Fields(`tee touch mkdir rmdir rm mv truncate`)
	copiers = strings.Fields(`cp install ln`)
)

// shell reads a command line for the paths that it names. It follows cd, and takes every branch.
type shell struct {
	dir string
	add func(Op, string)
}

func (s *shell) script(line string) {
	if len(line) > maxCommand {
		s.add(opaque, "a very long command")
		return
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		s.add(opaque, excerpt.Line(line))
		return
	}
	syntax.Walk(parsed, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok {
			s.statement(statement)
		}
		return true
	})
}

// statement opens the redirections first, as a shell does.
func (s *shell) statement(statement *syntax.Stmt) {
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.RdrIn:
			s.paths(Read, s.word(redirect.Word))
		case syntax.RdrOut, syntax.AppOut, syntax.ClbOut, syntax.RdrAll, syntax.AppAll, syntax.RdrInOut:
			s.paths(Write, s.word(redirect.Word))
		}
	}
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		argv := make([]string, len(call.Args))
		for i, word := range call.Args {
			argv[i] = s.word(word)
		}
		s.program(argv[0], argv[1:])
	}
}

func (s *shell) word(word *syntax.Word) string {
	known := true
	// ~user would be looked up on this machine.
	syntax.Walk(word, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp:
			known = false
		case *syntax.ParamExp:
			known = known && n.Exp == nil && n.Repl == nil && n.Slice == nil && n.Index == nil
		case *syntax.Lit:
			known = known && (!strings.HasPrefix(n.Value, "~") || n.Value == "~" || strings.HasPrefix(n.Value, "~/"))
		}
		return known
	})
	if !known {
		return unknown
	}
	text, err := expand.Literal(&expand.Config{Env: expand.ListEnviron("HOME="+profile.Home, "PWD="+s.dir, "TMPDIR="+Scratch), NoUnset: true}, word)
	if err != nil {
		return unknown
	}
	return text
}

func (s *shell) paths(op Op, names ...string) {
	for _, name := range names {
		if name = locate(s.dir, name); strings.Contains(name, unknown) {
			s.add(opaque, "a path in a variable")
		} else {
			s.add(op, name)
		}
	}
}

func (s *shell) program(program string, args []string) {
	name := path.Base(program)
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "" || strings.HasPrefix(arg, "-") })
	last := max(0, len(operands)-1)
	is := func(kind []string) bool { return slices.Contains(kind, name) }
	switch {
	case is(builtins):
		return
	case name == "cd":
		s.dir = locate(s.dir, append(operands, profile.Home)[0])
		return
	case isShell(name) && len(args) > 1 && strings.HasPrefix(args[0], "-") && strings.HasSuffix(args[0], "c") && args[1] != unknown:
		(&shell{dir: s.dir, add: s.add}).script(args[1])
		return
	case program == unknown:
		s.add(opaque, "a program in a variable")
		return
	case strings.Contains(program, "/"):
		s.add(Run, locate(s.dir, program))
	case name != "." && name != "source":
		s.add(Run, program)
	}
	switch {
	case is(pathless):
	case is(readers):
		s.paths(Read, operands...)
	case is(filters) && name == "sed" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-i") || strings.HasPrefix(arg, "--in-place") }):
		s.paths(Write, operands[min(1, len(operands)):]...)
	case is(filters):
		s.paths(Read, operands[min(1, len(operands)):]...)
	case is(writers):
		s.paths(Write, operands...)
	case name == "chmod":
		s.paths(Write, operands[min(1, len(operands)):]...)
	case is(copiers):
		s.paths(Read, operands[:last]...)
		s.paths(Write, operands[last:]...)
	default:
		for _, operand := range operands {
			if (path.IsAbs(operand) || strings.HasPrefix(operand, "..")) && !under(locate(s.dir, operand), profile.Workspace) {
				s.paths(Read, operand)
			}
		}
		if !is(listers) {
			s.add(opaque, name)
		}
	}
	// These can also write or run what their text says.
	if name == "awk" || name == "." || name == "source" {
		s.add(opaque, name)
	}
}
