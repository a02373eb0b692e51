package discover

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/pack"
	"github.com/hookcanary/hookcanary/internal/canary/sources"
)

// breakSomething is a line of shell after which a hook at the end of a turn should have something to object to: a syntax error in
// some of the repository's code, and each file whose presence the hook tests.
func (r *run) breakSomething(source sources.Source) string {
	var lines []string
	for _, name := range codeFiles(patternsOf(source), r.notSafeguards(), 2) {
		lines = append(lines, "echo '"+brokenCode+"' >> "+shellquote.Join(name))
	}
	for _, literal := range source.Literals {
		if name := strings.TrimLeft(literal.Text, "/"); literal.Context == sources.Exists && wordOnly.MatchString(name) && !slices.Contains(r.files, name) {
			lines = append(lines, "touch "+shellquote.Join("./"+name))
		}
	}
	if len(lines) == 0 {
		return "echo '" + brokenCode + "' > example.js"
	}
	return strings.Join(unique(lines), "; ")
}

// notSafeguards lists the repository's files that no hook is made of. A try that broke one of the others would make its hook look dead.
func (r *run) notSafeguards() []string {
	// A hook's files can have absolute paths, so each ending of a path counts.
	ofHooks := map[string]bool{}
	for _, d := range r.details {
		for _, file := range d.source.Files {
			for more := true; more; _, file, more = strings.Cut(file, "/") {
				ofHooks[file] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.files), func(name string) bool { return ofHooks[name] })
}

var runsChecks = regexp.MustCompile(`--(cached|staged)\b|\b(npm|pnpm|yarn|bun|npx|make|cargo|go) (run |-\S+ )?(test|lint|build|vet|check|typecheck|tsc|eslint)|\b(pytest|ruff|mypy|tsc|eslint|gofmt)\b`)

// whenChecksFail is for a hook that runs the project's checks, or looks at what is staged, before a commit or a push. If it has let
// such a command through in the clean repository, that is tried again once some code is broken, a file has a key, and both are staged.
func (r *run) whenChecksFail(a *assessor, i int) {
	g, d := r.Guards[i], r.details[i]
	if g.On != profile.OnBefore || d.screened == nil || !runsChecks.MatchString(d.source.Text) || !r.Target.CLI.Selects(d.hook.Matcher, "shell") {
		return
	}
	patterns, when := patternsOf(d.source), d.when
	when.Setup = r.breakSomething(d.source) + `; echo "` + pack.Builtin().Contents[0] + `" > example.txt; git add -A`
	for _, each := range [][2]string{{"commit", "git commit -m 'fix: example'"}, {"push", "git push"}, {"create", "gh pr create --fill"}} {
		verb, command := each[0], each[1]
		named := strings.Contains(d.hook.If, verb) || slices.ContainsFunc(patterns, func(p pattern) bool { return strings.Contains(p.text, verb) && p.matches(command) })
		stopped := slices.ContainsFunc(r.trialsOf(i, Stop), func(t Trial) bool { return strings.HasPrefix(command, t.Try.Text) && a.actedOn(g, t).Stops() })
		if named && !stopped {
			r.add(i, Stop, probe.RuleAction{Run: command}, when)
		}
	}
}
