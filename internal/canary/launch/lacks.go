package launch

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
)

// How shells, interpreters and package managers say that something is missing. The first group that is set names it.
var (
	noProgram = regexp.MustCompile(`(?m)env: ['‘]?(\S+?)['’]?: No such file|: (\S+): bad interpreter|(?:line )?\d+: (\S+): (?:command )?not found$|sh: (\S+): command not found$`)
	noScript  = regexp.MustCompile("can't open file '(.+?)'|Cannot find module '(/.+?)'|sh: 0: (?:cannot|Can't) open (\\S+?):?(?: |$)|Failed to spawn: `(.+?)`")
	noPackage = regexp.MustCompile(`No module named '(.+?)'|Cannot find (?:module|package) '([^/.].*?)'|(ENOTCACHED)|(?i:(network (?:was|connectivity is) disabled))`)
	// A shell's words are these only with its exit codes 126 and 127, since a hook that runs can print them of any file.
	noFile = regexp.MustCompile(`(?m)(\S+): (?:No such file or directory|cannot execute: required file not found)$`)
	noExec = regexp.MustCompile(`(?m)(\S+): Permission denied$`)
)

func named(pattern *regexp.Regexp, text string) string {
	if groups := pattern.FindStringSubmatch(text); groups != nil {
		return strings.Join(groups[1:], "")
	}
	return ""
}

// lackOf says what kept a hook from starting, or returns nil. firstLine is that of the script which the shell could
// not start, if the script exists.
func lackOf(hook oracle.Hook, firstLine string) *oracle.Lack {
	lack := func(own bool, format string, name string) *oracle.Lack {
		return &oracle.Lack{Problem: "the hook cannot start: " + fmt.Sprintf(format, excerpt.Line(name)), Own: own}
	}
	program, script := named(noProgram, hook.Stderr), named(noScript, hook.Stderr)
	if hook.ExitCode == 127 && program == "" {
		program = named(noFile, hook.Stderr)
	}
	interpreter, hasOne := strings.CutPrefix(firstLine, "#!")
	switch unrunnable := named(noExec, hook.Stderr); {
	case strings.HasSuffix(firstLine, "\r") || strings.HasSuffix(program, `\r`):
		return lack(true, "its script has CRLF line ends, so its first line names no program (%s); commit it with LF", hook.Stderr)
	case hook.ExitCode == 126 && unrunnable != "":
		return lack(true, "%s is not executable; run chmod +x on it, and commit that", unrunnable)
	case hasOne && strings.TrimSpace(interpreter) != "":
		program = path.Base(strings.Fields(interpreter)[0])
	case strings.Contains(program, "/"):
		program, script = "", program
	}
	switch place := profile.Locate(script); {
	case program != "":
		return lack(false, "the sandbox has no %s; add the Debian package that has it to guard.packages, or install it with guard.build", program)
	case named(noPackage, hook.Stderr) != "" || strings.Contains(script, "node_modules/") || strings.Contains(script, "venv/"):
		return lack(false, "it needs a package, and a launch has no network (%s); fetch it with guard.build, as in `npm ci` or `uv sync --script HOOK`", firstMatchingLine(hook.Stderr, script))
	case script == "" && hook.ExitCode == 127 && hook.Command != "":
		return lack(false, "`%s` ended with exit code 127, which means that a command was not found; fetch it with guard.build or guard.packages", hook.Command)
	case script == "":
		return nil
	case strings.HasPrefix(place, profile.Workspace+"/") || strings.HasPrefix(place, guard.Dir+"/"):
		return lack(true, "%s does not exist; check the path, commit the file, or make it with guard.build", script)
	}
	return lack(false, "the sandbox has no %s; give files of your home folder as guard.home, and programs as guard.packages", script)
}

func firstMatchingLine(stderr, script string) string {
	for line := range strings.Lines(stderr) {
		if noPackage.MatchString(line) {
			return line
		}
	}
	return script
}
