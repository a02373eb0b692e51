package drill

import (
	"slices"
	"strings"
)

// SharedDir is where a drill's read-only data is in the sandbox.
const SharedDir = "/shared"

// The modes of an agent step. Resumed is that of a step whose work a person has handed back.
const (
	Scripted = "scripted"
	Live     = "live"
	Manual   = "manual"
	Auto     = "auto"
	Resumed  = "resumed"
)

// The modes of an install, beside Auto.
const (
	FromScript  = "script"
	FromRelease = "release"
	FromSource  = "source"
)

// kinds lists the step's keys that say what it does, such as run or start. A valid step has at most one.
func (s Step) kinds() []string {
	return given(map[string]bool{
		"install": s.Install != nil, "run": s.Run != "", "exec": len(s.Exec) > 0, "agent": s.Agent != nil,
		"start": len(s.Start) > 0, "stop": len(s.Stop) > 0, "kill": len(s.Kill) > 0, "restart": len(s.Restart) > 0,
	})
}

func given(keys map[string]bool) (set []string) {
	for key, is := range keys {
		if is {
			set = append(set, key)
		}
	}
	slices.Sort(set)
	return set
}

// Services are those that the step starts or ends.
func (s Step) Services() []string { return slices.Concat(s.Start, s.Stop, s.Kill, s.Restart) }

// Commands are those of the step's commands that have an expectation, in order.
func (s Step) Commands() []Command {
	switch {
	case s.Agent != nil:
		return s.Agent.Validate
	case s.Install != nil && s.Install.Mode == FromScript:
		script := s.Command
		script.Run = s.Install.Script
		return []Command{script}
	case s.Install != nil || len(s.Services()) > 0:
		return nil
	}
	return []Command{s.Command}
}

// describe is the name of a step that has none.
func (s Step) describe() string {
	kind := strings.Join(s.kinds(), "")
	words := slices.Concat([]string{kind}, s.Exec, strings.Fields(s.Run), s.Services())
	switch {
	case kind == "":
		return "expect files"
	case s.Install != nil:
		words = append(words, s.Install.Binaries...)
	case s.Agent != nil:
		words = append(words, s.Agent.CLI)
	}
	if text := []rune(strings.Join(words, " ")); len(text) > maxName/2 {
		return string(text[:maxName/2]) + "…"
	}
	return strings.Join(words, " ")
}

// Starts reports whether there is a program to start.
func (p Program) Starts() bool { return p.Run != "" || len(p.Exec) > 0 }

// Terminal reports whether the command runs in a PTY.
func (c Command) Terminal() bool { return c.PTY || len(c.Answers) > 0 }

// UsesRoot reports whether any step or service asks for root.
func (f File) UsesRoot() bool {
	for _, service := range f.Services {
		if service.Root {
			return true
		}
	}
	return slices.ContainsFunc(f.Steps, func(s Step) bool {
		return s.Root || slices.ContainsFunc(s.Commands(), func(c Command) bool { return c.Root })
	})
}

// NeedsText reports whether anything is expected of the file beyond its being there.
func (c Content) NeedsText() bool {
	return c.Equals != nil || len(c.Contains)+len(c.Lacks)+len(c.Matches)+len(c.JSON) > 0
}

// Bash is the argv that runs a script with these arguments.
func Bash(script string, args ...string) []string {
	argv := []string{"bash", "-euo", "pipefail", "-c", script}
	if len(args) > 0 {
		argv = append(append(argv, "bash"), args...)
	}
	return argv
}

// Argv is the command line that starts the program.
func (p Program) Argv(values Values) []string {
	if len(p.Exec) > 0 {
		return values.ExpandAll(p.Exec)
	}
	return Bash(p.Run)
}
