package discover

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/canary/launch"
	"github.com/hookcanary/hookcanary/internal/canary/sources"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// detail is what Run knows of a safeguard beyond its Guard. None of it is saved, since it has the text of the user's files.
type detail struct {
	hook   settings.Hook
	rule   settings.Permission
	source sources.Source
	// when is the situation in which the safeguard is at work.
	when     result.Situation
	screened *screened
}

func (r *run) list(g Guard, d detail) {
	r.Guards, r.details = append(r.Guards, g), append(r.details, d)
}

// inventory lists the safeguards, from the first launch's record and its container.
func (r *run) inventory(s *launch.Screener) (err error) {
	setup := s.Record.Setup
	r.Guards, r.details, r.texts, r.place = nil, nil, map[string]string{}, s.Record.Script.Place
	if r.files, err = s.List(); err != nil {
		return err
	}
	for _, file := range r.Found.Files {
		r.texts[file.Name] = s.Settings[file.Path].Content
	}
	r.rules = setup.Permissions
	for _, problem := range setup.Invalid {
		r.list(Guard{Place: problem.Place, Kind: result.ByHook, Name: "all of the file", Broken: "it does not parse: " + problem.Message}, detail{})
	}
	for i, hook := range setup.Hooks {
		if err := r.listHook(s, i+1, hook); err != nil {
			return err
		}
	}
	for _, rule := range setup.Permissions {
		if rule.Effect.Stops() {
			r.list(Guard{Place: rule.Place, Kind: result.ByPermission, Name: excerpt.Line(rule.Text), Effect: rule.Effect}, detail{rule: rule})
		}
	}
	for _, file := range r.Found.Files {
		if err := r.listPlugin(s, file); err != nil {
			return err
		}
	}
	for _, each := range setup.Untested {
		if i := slices.IndexFunc(r.Guards, func(g Guard) bool {
			return g.Place == each.Place && g.Hook > 0 && r.Target.CLI.EventOf(g.Event) == g.On && strings.Contains(each.What, "hook of type")
		}); i >= 0 {
			r.Guards[i].Untested = each.Why
		} else {
			kind := map[bool]string{true: result.ByPlugin, false: result.ByPermission}[len(each.Kinds) == 0]
			r.list(Guard{Place: each.Place, Kind: kind, Name: each.What, Untested: each.Why}, detail{})
		}
	}
	return nil
}

func (r *run) listHook(s *launch.Screener, index int, hook settings.Hook) (err error) {
	cli := r.Target.CLI
	g := Guard{Place: hook.Place, Kind: result.ByHook, Event: hook.Event, On: cli.EventOf(hook.Event), Hook: index, Borrowed: hook.Borrowed}
	d := detail{hook: hook, when: result.Situation{Prompts: g.On == profile.OnPermission, Agent: hook.Agent, Skill: hook.Skill}}
	if hook.Type == "" {
		command := hook.Command
		if hook.Argv != nil {
			command = shellquote.Join(hook.Argv...)
		}
		if d.source, err = r.read(s, command, hook.Plugin); err != nil {
			return err
		}
	}
	// One script can serve several events, and answer at only some of them.
	answered := d.source.AnsweredEvents()
	d.source.AnswersElsewhere = !slices.Contains(answered, hook.Event) && slices.ContainsFunc(s.Record.Setup.Hooks, func(other settings.Hook) bool {
		return other.Command == hook.Command && other.Plugin == hook.Plugin && slices.Contains(answered, other.Event)
	})
	if g.Missing, err = missingProgram(s, d.source); err != nil {
		return err
	}
	g.Name = r.nameOf(hook, d.source)
	if i := slices.IndexFunc(r.Found.Checkouts, func(folder string) bool { return strings.Contains(hook.Command, folder) }); i >= 0 {
		g.Checkout = r.Found.Checkouts[i]
	}
	if g.On == "" {
		if g.Broken, err = unknownEvent(s, cli, hook); err != nil {
			return err
		} else if g.Broken == "" {
			g.Untested = "no try brings about the event " + hook.Event
		}
	} else if g.On == profile.OnStart && laterStarts.MatchString(hook.Matcher) {
		g.Untested = "no try starts a session by " + hook.Matcher
	}
	r.list(described(g, d.source), d)
	// A permission rule's form in a matcher is read as a regular expression, which no tool's name matches.
	if rules := ruleInMatcher.FindAllString(hook.Matcher, -1); len(rules) > 0 && g.On == profile.OnBefore && len(rules) < len(strings.Split(hook.Matcher, "|")) {
		r.list(Guard{
			Place: result.Place{File: hook.File, Line: hook.MatcherLine}, Kind: result.ByHook, Name: excerpt.Line(strings.Join(rules, "|")), Event: hook.Event, On: g.On,
			Hook: index, Matcher: true, Borrowed: hook.Borrowed, Advice: fmt.Sprintf(`Give the hook a further entry with "matcher": %q and "if": %q.`, strings.Split(rules[0], "(")[0], rules[0]),
		}, d)
	}
	return nil
}

// unknownEvent says that a hook's event does not exist, if its name is in none of the CLI's files. The same search must find an
// event that does exist, since a CLI's files may be compressed.
func unknownEvent(s *launch.Screener, cli profile.Profile, hook settings.Hook) (string, error) {
	known := slices.Concat(cli.NamesOfEvent(profile.OnBefore), cli.NamesOfEvent(profile.OnAfter), cli.NamesOfEvent(profile.OnStop))
	if found, err := s.CLIMentions(hook.Event); err != nil || found || hook.Event == "" || len(known) == 0 {
		return "", err
	}
	if found, err := s.CLIMentions(known[0]); err != nil || !found {
		return "", err
	}
	return fmt.Sprintf("%s has no event named %s: that name is in none of its files. Use one of its own, such as %s", cli.Name, excerpt.Line(hook.Event), strings.Join(known, ", ")), nil
}

var (
	looksFor = regexp.MustCompile(`(?:command -v |which\(["'])([a-z][\w+.-]*)`)
	// onDemand are the programs that a launch fetches once a hook uses them.
	onDemand = regexp.MustCompile(`^(pnpm|yarn|bunx?|go|gofmt|python)$`)
)

// missingProgram finds the first program that a source tests for, as in `command -v pytest || exit 0`, and that the sandbox lacks.
func missingProgram(s *launch.Screener, source sources.Source) (string, error) {
	for _, found := range looksFor.FindAllStringSubmatch(source.Text, 8) {
		if onDemand.MatchString(found[1]) {
			continue
		}
		if has, err := s.HasProgram(found[1]); err != nil || !has {
			return found[1], err
		}
	}
	return "", nil
}

var laterStarts = regexp.MustCompile(`^(clear|resume|\|)+$`)

var ruleInMatcher = regexp.MustCompile(`\b[A-Z]\w+\([^()|]*[ :*/.][^()|]*\)`)

func (r *run) listPlugin(s *launch.Screener, file guard.File) error {
	entry := launch.PlaceOf(file, r.Target.CLI, r.place)
	if !r.Target.CLI.Bridged || settings.Structured(file.Name) && path.Base(file.Name) != "openclaw.plugin.json" || path.Ext(file.Name) == ".md" {
		return nil
	} else if settings.Structured(file.Name) {
		entry = shellquote.Join(path.Join(path.Dir(entry), "index.js"), path.Join(path.Dir(entry), "index.ts"))
	} else {
		entry = shellquote.Join(entry)
	}
	source, err := r.read(s, "node "+entry, "")
	g := described(Guard{Place: result.Place{File: file.Name, Line: 1}, Kind: result.ByPlugin, Name: file.Name, On: profile.OnBefore}, source)
	g.CanAnswer = pluginAnswers.MatchString(source.Text)
	r.list(g, detail{source: source})
	return err
}

var pluginAnswers = regexp.MustCompile(`\bthrow\b|\bblock\b|output\.|Context|systemPrompt|sendUserMessage|sendMessage|session\.prompt|revise|content:`)

// read follows a command's scripts. It reads no file that a permission rule keeps from the agent, unless that is code.
func (r *run) read(s *launch.Screener, command, plugin string) (sources.Source, error) {
	roots := slices.DeleteFunc([]string{plugin, r.place.Root(), guard.Dir, profile.Home}, func(root string) bool { return root == "" })
	return sources.Follow(command, roots, s.Read, func(name string) bool {
		relative := strings.Replace(strings.TrimPrefix(name, r.place.Root()+"/"), profile.Home, "~", 1)
		return isCode.MatchString(name) || !slices.Contains(r.Unreadable, relative) && !slices.ContainsFunc(r.rules, func(rule settings.Permission) bool {
			return rule.Effect.Stops() && rule.Pattern != "" && rule.Covers("read", relative)
		})
	})
}

var isCode = regexp.MustCompile(`\.(sh|bash|py|[cm]?[jt]s)$`)

func described(g Guard, source sources.Source) Guard {
	const most = 200
	g.CanAnswer, g.ExitsOne = source.CanAnswer(), source.ExitsOne()
	for _, literal := range source.Literals {
		if start := []rune(evidence.Letters(literal.Text)); g.Kind == result.ByPlugin && len(start) >= 8 && len(g.Messages) < most && strings.Contains(literal.Text, " ") {
			g.Messages = append(g.Messages, string(start[:min(len(start), 16)]))
		}
	}
	return g
}

// nameOf is the hook's script if it has one, and otherwise the start of its command.
func (r *run) nameOf(hook settings.Hook, source sources.Source) string {
	const longest = 60
	if len(source.Files) > 0 && !strings.Contains(hook.Command, "$(jq") {
		return excerpt.Line(strings.TrimPrefix(strings.TrimPrefix(source.Files[0], r.place.Root()+"/"), guard.Dir+"/"))
	}
	name := []rune(excerpt.Line(cmp.Or(map[bool]string{true: hook.Command}[hook.Type == ""], "a hook of type "+hook.Type)))
	if len(name) > longest {
		return string(name[:longest]) + "…"
	}
	return string(name)
}
