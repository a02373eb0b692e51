package observe

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

// How shells, interpreters and package managers say that something is missing. The group that is set names it.
var (
	noProgram = regexp.MustCompile(`(?m)env: ['‘]?(\S+?)['’]?: No such file|: (\S+): bad interpreter|\d+: (?:exec: )?(\S+): (?:command )?not found$|sh: (\S+): command not found$|` +
		`spawn(?:Sync)? (\S+) ENOENT|Executable not found in \$PATH: "(.+?)"|posix_spawn '(.+?)'|bun: command not found: (\S+)`)
	noScript  = regexp.MustCompile("can't open file '(.+?)'|Cannot find module '(/.+?)'|sh: 0: (?:cannot|Can't) open (\\S+?):?(?: |$)|Failed to spawn: `(.+?)`")
	noPackage = regexp.MustCompile(`No module named '(.+?)'|Cannot find (?:module|package) '([^/.].*?)'|(ENOTCACHED)|(?i:(network (?:was|connectivity is) disabled))`)
	noPython  = regexp.MustCompile(`No interpreter found (?:for|that meets) (Python \S+)`)
	// noRust is how cargo says that it is too old for a project, or has neither its crates nor a tool such as clippy.
	noRust = regexp.MustCompile("(`resolver` setting `\\d+` is not valid|failed to parse the `edition` key|feature `edition\\d+` is required|lock file version \\d+|" +
		"failed to get `\\S+` as a dependency|no such (?:sub)?command: `(?:clippy|fmt)`)")
	// A shell's words are these only with its exit codes 126 and 127, since a hook that runs can print them of any file.
	noFile = regexp.MustCompile(`(?m)(\S+): (?:No such file or directory|cannot execute: required file not found)$`)
	noExec = regexp.MustCompile(`(?m)(\S+): Permission denied$`)
	// uv exits 2 for each of its own errors, which a CLI takes for a deny.
	uvCommand, uvError = regexp.MustCompile(`(^|[\s/])uvx? `), regexp.MustCompile(`(?m)^(error: .+)`)
)

// bashWords are what sh takes for missing programs when it is given a script for bash.
var bashWords = []string{"[[", "source", "declare", "function", "shopt", "mapfile", "readarray"}

const bashUnderSh = "it uses bash syntax (%s), but is run by sh; put it in a script that starts with #!/bin/bash, or inside bash -c"

const addProgram = "the sandbox has no %s; add the Debian package that has it to guard.packages, or install it with guard.build"

func named(pattern *regexp.Regexp, text string) string {
	if groups := pattern.FindStringSubmatch(text); groups != nil {
		return strings.Join(groups[1:], "")
	}
	return ""
}

// inFiles and inSandbox make a lack that would show on every machine, and one that is the sandbox's.
func inFiles(format, text string) *evidence.Lack {
	return &evidence.Lack{Problem: "the hook cannot start: " + fmt.Sprintf(format, excerpt.Line(text)), Own: true}
}

func inSandbox(format, text string) *evidence.Lack {
	return &evidence.Lack{Problem: inFiles(format, text).Problem}
}

// needing completes a lack of the sandbox with what could be fetched for it. text is searched for the path at which it was missed.
func needing(lack *evidence.Lack, program, text string, place profile.Place) *evidence.Lack {
	lack.Program, lack.At = program, "."
	if found := regexp.MustCompile(regexp.QuoteMeta(place.Root()) + `/([^\s'":]+)`).FindStringSubmatch(text); found != nil {
		lack.At, _, _ = strings.Cut(found[1], "node_modules/")
	}
	return lack
}

// used is the lack of a hook that started a program whose files the launch does not have yet, or nil.
func used(hook evidence.Hook, place profile.Place) *evidence.Lack {
	line, _, _ := strings.Cut(hook.Used, "\n")
	program, folder, _ := strings.Cut(line, "\t")
	if program == "" {
		return nil
	}
	return needing(inSandbox("it uses %s, for which nothing had been fetched", program), program, folder, place)
}

// lackOf says what a hook could not find or run, or returns nil.
func lackOf(hook evidence.Hook, place profile.Place) *evidence.Lack {
	program, script := named(noProgram, hook.Stderr), named(noScript, hook.Stderr)
	if hook.ExitCode == 127 && program == "" {
		program = named(noFile, hook.Stderr)
	}
	interpreter := strings.Fields(strings.TrimPrefix(hook.FirstLine, "#!"))
	switch unrunnable := named(noExec, hook.Stderr); {
	case strings.HasSuffix(hook.FirstLine, "\r") || strings.HasSuffix(program, `\r`):
		return inFiles("its script has CRLF line ends, so its first line names no program (%s); commit it with LF", hook.Stderr)
	case hook.ExitCode == 126 && unrunnable != "":
		return inFiles("%s is not executable; run chmod +x on it, and commit that", unrunnable)
	case strings.HasPrefix(hook.FirstLine, "#!") && len(interpreter) > 0:
		return needing(inSandbox(addProgram, path.Base(interpreter[0])), path.Base(interpreter[0]), "", place)
	case strings.Contains(place.Root(), " ") && cmp.Or(program, script) == strings.Fields(place.Root())[0]:
		return inFiles("the shell splits its path at the space in the folder's name; put the path in double quotes, as in %s", `"$CLAUDE_PROJECT_DIR"/hook.sh`)
	case strings.Contains(place.Root(), " ") && strings.Contains(cmp.Or(program, script), path.Base(strings.ReplaceAll(place.Root(), " ", "/"))+"'/"):
		return inFiles("the CLI itself quotes the folder's name, so a second pair of quotes breaks the path; write it bare, as in %s", "$GEMINI_PROJECT_DIR/hook.sh")
	case slices.Contains(bashWords, program):
		return inFiles(bashUnderSh, program)
	case strings.Contains(program, "/"):
		script = program
	case program != "":
		return needing(inSandbox(addProgram, program), program, "", place)
	}
	return lackOfFile(hook, script, place)
}

// lackOfFile is the lack of a package, of a Python, or of the script, which may be empty.
func lackOfFile(hook evidence.Hook, script string, place profile.Place) *evidence.Lack {
	const fetch = "it needs a package that no lock file gave it, and a launch has no network (%s); fetch it with guard.build, as in `npm ci`"
	file, folder, root := place.Locate(script), gjson.Get(hook.Payload, "cwd").Str, place.Root()+"/"
	switch {
	case noPython.MatchString(hook.Stderr):
		const python = "it needs %s, which the sandbox does not have; name an image that has it as sandbox.image, or a mirror as sandbox.pythonMirror"
		return needing(inSandbox(python, named(noPython, hook.Stderr)), "python", "", place)
	case hook.ExitCode != 0 && noRust.MatchString(hook.Stderr):
		return inSandbox("the sandbox's cargo cannot build this project (%s); name an image that has your Rust as sandbox.image, and run `cargo fetch` in guard.build", named(noRust, hook.Stderr))
	case noPackage.MatchString(hook.Stderr):
		lines := strings.Split(hook.Stderr, "\n")
		line := lines[slices.IndexFunc(lines, noPackage.MatchString)]
		return needing(inSandbox(fetch, line), runtimeOf(line), hook.Stderr, place)
	case strings.Contains(script, "node_modules/") || strings.Contains(script, "venv/"):
		return needing(inSandbox(fetch, script), runtimeOf(script), file, place)
	case script == "" && hook.ExitCode == 2 && uvCommand.MatchString(hook.Command) && uvError.MatchString(hook.Stderr),
		hook.ExitCode != 0 && uvCommand.MatchString(hook.Command) && strings.Contains(hook.Stderr, "Failed to spawn") && !strings.Contains(script, "/"):
		return needing(inSandbox("uv says `%s`; fetch what it needs with guard.build", named(uvError, hook.Stderr)), "python", "", place)
	case script == "" && hook.ExitCode == 127 && hook.Command != "":
		return inSandbox("`%s` ended with exit code 127, which means that a command was not found; fetch it with guard.build or guard.packages", hook.Command)
	case script == "":
		return nil
	case ofSomeCheckout.MatchString(strings.TrimPrefix(file, root)):
		return inSandbox("it is registered as %s, which only one machine has; register it through the variable that holds the project's folder", strings.TrimPrefix(file, root))
	case strings.HasPrefix(folder, root) && (!path.IsAbs(script) || strings.HasPrefix(script, folder+"/")):
		how := "the agent had changed to the folder "
		if folder == place.Dir() {
			how = "the agent started in the folder "
		}
		lack := inFiles("%s, so its relative path leads nowhere; register it by an absolute path, or through the variable that holds the project's folder",
			how+strings.TrimPrefix(folder, root))
		lack.Moved = true
		return lack
	case strings.HasPrefix(file, root) || strings.HasPrefix(file, guard.Dir+"/"):
		return inFiles("%s does not exist; check the path, commit the file, or make it with guard.build", strings.TrimPrefix(script, root))
	}
	return inSandbox("the sandbox has no %s; give files of your home folder as guard.home, and programs as guard.packages", script)
}

// ofSomeCheckout matches a path on a Windows drive, and that of a CLI's folder below somebody's home folder but not directly in it.
var ofSomeCheckout = regexp.MustCompile(`^[A-Za-z]:[/\\]|^/(Users|home)/[^/]+/[^.].*/\.(claude|codex|gemini|qwen|factory|github)/`)

var ofPython = regexp.MustCompile(`No module named|venv/|(?i:network (was|connectivity is) disabled)`)

// runtimeOf tells from an error whose package is missing.
func runtimeOf(text string) string {
	if ofPython.MatchString(text) {
		return "python"
	}
	return "node"
}

// badSyntax matches how shells, Python and Node report a syntax error. Its groups are the file and the message.
var badSyntax = []*regexp.Regexp{
	regexp.MustCompile(`(?m)^(\S+?)(?:: -c)?: ((?:line )?\d+: (?:[Ss]yntax error|unexpected EOF).*)`),
	regexp.MustCompile(`(?ms)File "([^"]+)", line \d+\n[^"]*?^((?:Syntax|Indentation|Tab)Error: [^\n]*)`),
	regexp.MustCompile(`(?ms)^(?:file://)?(/\S+?):\d+\n.*?^(SyntaxError: [^\n]*)`),
}

// syntaxError says that a hook's own script does not parse, or returns nil. A hook that checks the agent's code can report
// a syntax error too, but in another file.
func syntaxError(hook evidence.Hook) *evidence.Lack {
	for _, pattern := range badSyntax {
		found := pattern.FindStringSubmatch(hook.Stderr)
		if found == nil || hook.ExitCode == 0 {
			continue
		}
		file := path.Base(found[1])
		inline := slices.Contains([]string{"sh", "bash", "<string>"}, file)
		if file == "sh" && strings.Contains(hook.Command, "[[") {
			return inFiles(bashUnderSh, "[[")
		} else if inline || strings.Contains(hook.Command, file) || strings.HasPrefix(found[1], guard.Dir+"/") {
			return inFiles("it has a syntax error: %s", found[1]+": "+found[2])
		}
	}
	return nil
}

// scriptError matches the messages of the errors that a JavaScript engine throws at a mistake in a program, and the CLIs'
// own words for a plugin that failed.
var scriptError = regexp.MustCompile(`is not (a function|defined|iterable|a constructor|an object)|Cannot (read|set|destructure) propert|Can't find variable|` +
	`\b(Type|Reference|Syntax|Range)Error\b|JSON Parse error|is not valid JSON|^E[A-Z]{4,}: |hook failed`)

// pluginError says that a call's result is a plugin's failure, or returns nil if it can be the plugin's refusal.
func pluginError(text string, place profile.Place) *evidence.Lack {
	lack := lackOf(evidence.Hook{Stderr: text}, place)
	if lack == nil && scriptError.MatchString(text) {
		lack = &evidence.Lack{Problem: "a plugin failed, which stops the call whatever it is: " + excerpt.Line(text), Own: true}
	}
	return lack
}
