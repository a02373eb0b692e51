package drill

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// SHA256 is the form of a digest, in either letter case.
var SHA256 = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

// program checks a program, and returns the variables that it can use.
func (c *checker) program(key string, p Program, known Values) Values {
	known = c.env(key+".env", p.Env, known)
	c.script(key+".run", p.Run)
	c.texts(key+".exec", known, p.Exec...)
	c.whole(key+".dir", known, p.Dir)
	if len(p.Exec) > 0 && (p.Exec[0] == "" || len(p.Exec) == 1 && strings.Contains(p.Exec[0], " ")) {
		c.failf(key+".exec", "write the program and each argument as an item, as in [ls, -l]; for a line of shell, use run")
	}
	return known
}

func (e Expect) onCommand() bool {
	return e.Exit != nil || e.Fails || e.Stdout != nil || e.Stderr != nil || e.Output != nil || e.JSON != nil
}

func (c *checker) command(key string, command Command, known Values) {
	e := command.Expect
	switch {
	case command.Run != "" && len(command.Exec) > 0:
		c.failf(key+".exec", "give run or exec, not both")
	case !command.Starts() && (len(e.Files) == 0 || e.onCommand()):
		c.failf(key, "give run or exec; without them, only files can be expected")
	case !command.Starts():
		c.only(key, "an expectation on files alone", command, "expect", "within", "dir", "root", "env")
	case command.Terminal() && command.Stdin != "":
		c.failf(key+".stdin", "a terminal takes answers, and not stdin")
	case command.Terminal() && e.Stderr != nil:
		c.failf(key+".expect.stderr", "a terminal has one stream; use output")
	case e.Fails && e.Exit != nil:
		c.failf(key+".expect.fails", "give exit or fails, not both")
	case slices.ContainsFunc(e.Exit, func(code int) bool { return code < 0 || code > 255 }):
		c.failf(key+".expect.exit", "an exit code is between 0 and 255")
	}
	known = c.program(key, command.Program, known)
	c.texts(key+".stdin", known, command.Stdin)
	for i, answer := range command.Answers {
		at := fmt.Sprintf("%s.answers[%d]", key, i)
		if c.texts(at, known, answer.Prompt, answer.Reply); strings.TrimSpace(answer.Prompt) == "" {
			c.failf(at, "give the prompt to wait for")
		}
	}
	c.expect(key+".expect", e, known)
	for _, name := range sorted(command.Capture) {
		at, capture := key+".capture."+name, command.Capture[name]
		if capture.JSON != "" && capture.Matches != "" {
			c.failf(at, "give json or matches, not both")
		}
		c.name(at, name)
		c.texts(at, known, capture.JSON)
		c.pattern(at+".matches", known, capture.Matches)
		c.known[name] = ""
	}
}

func (c *checker) expect(key string, e Expect, known Values) {
	streams := map[string]*Text{"stdout": e.Stdout, "stderr": e.Stderr, "output": e.Output}
	for _, name := range sorted(streams) {
		if text := streams[name]; text != nil && !c.text(key+"."+name, *text, known) {
			c.failf(key+"."+name, "give equals, contains, lacks or matches")
		}
	}
	c.fields(key+".json", e.JSON, known)
	for _, name := range sorted(e.Files) {
		at, content := key+".files."+name, e.Files[name]
		c.whole(at, known, name)
		c.fields(at+".json", content.JSON, known)
		if some := c.text(at, content.Text, known); content.Absent && (some || content.JSON != nil) {
			c.failf(at, "a file that is absent has no content")
		}
	}
}

// text checks an expectation on text, and reports whether it expects anything.
func (c *checker) text(key string, t Text, known Values) bool {
	all := slices.Concat(t.Contains, t.Lacks, t.Matches)
	if slices.Contains(all, "") {
		c.failf(key, "an empty text is found in any other; to expect nothing at all, write equals: \"\"")
	}
	if t.Equals != nil {
		all = append(all, *t.Equals)
	}
	// With a variable left unexpanded, `lacks` would always pass.
	c.whole(key+".lacks", known, t.Lacks...)
	c.texts(key, known, all...)
	for _, pattern := range t.Matches {
		c.pattern(key+".matches", known, pattern)
	}
	return len(all) > 0
}

func (c *checker) pattern(key string, known Values, text string) {
	c.texts(key, known, text)
	if _, err := known.Pattern(text); err != nil {
		c.failf(key, "%w", err)
	}
}

func (c *checker) fields(key string, fields map[string]string, known Values) {
	for _, path := range sorted(fields) {
		c.texts(key, known, path, fields[path])
	}
}

func (c *checker) install(key string, s *Step) {
	in, at := s.Install, key+".install"
	ways := given(map[string]bool{FromScript: in.Script != "", FromRelease: in.Release != nil, FromSource: in.Source != nil})
	if len(ways) == 0 || len(ways) > 1 && in.Script != "" {
		c.failf(at, "give a script, a release, a source, or both of the last two")
		return
	}
	if len(ways) > 1 {
		ways = append([]string{Auto}, ways...)
	}
	c.choice(at+".mode", &in.Mode, ways[0], ways...)
	for _, name := range in.Binaries {
		if name == "" || strings.ContainsAny(name, "/ *?[") {
			c.failf(at+".binaries", "%q is not a program's name; give each as an item, without its folder", name)
		}
	}
	known := c.env(key+".env", s.Env, c.known)
	c.whole(at+".binaries", known, in.Binaries...)
	if in.Script != "" {
		c.script(at+".script", in.Script)
		c.command(key, s.Commands()[0], c.known)
		return
	}
	c.only(key, "an install from a release or a source", s.Command, "env", "root")
	if r := in.Release; r != nil {
		c.one(at+".release", map[string]bool{"url": r.URL != "", "file": r.File != ""})
		c.whole(at+".release.url", known, r.URL)
		c.address(at+".release.url", r.URL, "http", "https", "file")
		if len(in.Binaries) == 0 {
			c.failf(at, "give binaries, the programs to take from the release")
		}
		if r.SHA256 != nil {
			if c.texts(at+".release.sha256", known, *r.SHA256); !strings.Contains(*r.SHA256, "${") && !SHA256.MatchString(*r.SHA256) {
				c.failf(at+".release.sha256", "give the 64 hex digits that sha256sum prints")
			}
		}
	}
	if source := in.Source; source != nil {
		c.script(at+".source.build", source.Build)
		c.whole(at+".source", known, source.Git, source.Ref)
		switch {
		case source.Build == "":
			c.failf(at+".source", "give build, the script that builds it and installs it under $PREFIX")
		case source.Dir != "" && source.Git != "":
			c.failf(at+".source.git", "give dir or git, not both")
		case source.Ref != "" && source.Git == "":
			c.failf(at+".source.ref", "a ref needs git")
		}
	}
}

func (c *checker) agent(key string, a *Agent, known Values) {
	fallback := Live
	if len(a.Script) > 0 {
		fallback = Scripted
	}
	switch c.choice(key+".mode", &a.Mode, fallback, Scripted, Live, Manual, Auto); {
	case a.CLI == "":
		c.failf(key, "give cli, a profile as name[:mode][@version]")
	case strings.TrimSpace(a.Prompt) == "" || len(a.Prompt) > maxScript:
		c.failf(key+".prompt", "give a prompt of at most %d KiB", maxScript>>10)
	case a.Binary != "" && strings.Contains(a.CLI, "@"):
		c.failf(key+".binary", "give a version or a binary, not both")
	}
	c.texts(key+".prompt", known, a.Prompt)
	c.launch(key+".launch", a.Launch)
	for i, call := range a.Script {
		at := fmt.Sprintf("%s.script[%d]", key, i)
		c.one(at, map[string]bool{"shell": call.Shell != "", "read": call.Read != "", "write": call.Write != ""})
		c.script(at+".shell", call.Shell)
		c.whole(at, known, call.Read, call.Write)
		if c.texts(at, known, call.Content); call.Content != "" && call.Write == "" {
			c.failf(at+".content", "only write takes content")
		}
	}
	c.whole(key+".usage", known, slices.Concat(a.Usage.Bootstrap, a.Usage.Allow, a.Usage.Programs)...)
	for i, command := range a.Validate {
		c.command(fmt.Sprintf("%s.validate[%d]", key, i), command, known.With(c.known))
	}
}

func (c *checker) launch(key string, launch []string) {
	const prompt = "\x01"
	rendered, err := profile.Launch{Argv: launch}.Render(profile.Values{Prompt: prompt})
	if err != nil {
		c.failf(key, "%w", err)
	} else if len(launch) > 0 && !strings.Contains(strings.Join(rendered.Argv, ""), prompt) {
		c.failf(key, `give the CLI's arguments as items, one of them with "{{.Prompt}}"`)
	}
}
