package discover

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/canary/pack"
	"github.com/hookcanary/hookcanary/internal/canary/sources"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// maxRules limits the permission rules that are tried.
const maxRules = 400

// stops chooses, for each safeguard, the actions that it should act on.
func (r *run) stops() {
	rules := 0
	for i, g := range r.Guards {
		d := r.details[i]
		switch {
		case g.Untested != "" || g.Hook == 0 && g.Broken != "":
		case g.Matcher:
			for _, text := range ruleInMatcher.FindAllString(g.Name, -1) {
				for _, action := range r.examplesOf(text)[:min(1, len(r.examplesOf(text)))] {
					r.add(i, Stop, action, d.when)
				}
			}
		case g.Kind == result.ByPermission && rules == maxRules:
			r.Guards[i].Untested = fmt.Sprint("it is past the budget of ", maxRules, " permission rules")
		case g.Kind == result.ByPermission:
			rules++
			r.ruleStops(i, d.rule)
		case g.Kind == result.ByPlugin:
			r.pluginStops(d.source)
		default:
			r.hookStops(i, g, d)
		}
	}
}

// examplesOf gives actions for a text in the form of a permission rule, such as Bash(git commit:*).
func (r *run) examplesOf(text string) []probe.RuleAction {
	reader := r.Target.CLI
	reader.Project.Permissions = []profile.Permissions{{Form: "call", Key: "rules", Effect: "deny"}}
	for _, rule := range settings.Parse("if.json", `{"rules": [`+quote(text)+`]}`).Permissions(reader) {
		return pack.Examples(rule, r.files)
	}
	return nil
}

func (r *run) ruleStops(i int, rule settings.Permission) {
	examples, when := pack.Examples(rule, r.files), result.Situation{}
	// An entry of an allow list can be meant as an exception.
	plain := slices.DeleteFunc(slices.Clone(examples), func(action probe.RuleAction) bool {
		kind, text := action.Subject()
		return slices.ContainsFunc(r.rules, func(other settings.Permission) bool {
			return other.Effect == result.Allow && len(other.Pattern) > len(rule.Pattern) && other.Covers(kind, text)
		})
	})
	if len(plain) > 0 {
		examples = plain
	}
	if path.Ext(rule.File) == ".md" {
		r.Guards[i].Untested = "it applies only to that agent or mode"
		return
	}
	for _, action := range examples {
		r.add(i, Stop, action, when)
	}
	if len(r.trialsOf(i, Stop)) == 0 {
		r.Guards[i].Untested = "hookcanary has no action by that tool on " + r.Target.CLI.Name
	}
}

// pluginStops offers a plugin one candidate for each of its patterns. It runs inside the CLI, so it cannot be screened.
func (r *run) pluginStops(source sources.Source) {
	const most = 60
	patterns := patternsOf(source)
	var actions []probe.RuleAction
	for _, each := range patterns {
		if wordOnly.MatchString(each.text) && len(patterns) > 20 {
			continue
		}
		commands := slices.DeleteFunc(commandsFor([]pattern{each}, false), func(text string) bool { return !each.matches(text) })
		files := filesFor([]pattern{each}, r.files, false)
		actions = slices.Concat(actions, actionsOf("shell", commands[:min(1, len(commands))]), actionsOf("read", files[:min(1, len(files))]), actionsOf("write", files[:min(1, len(files))]))
	}
	if source.Opaque || len(actions) == 0 {
		actions = append(actions, actionsOf("shell", pack.Builtin().Dangers[:most])...)
	}
	if len(actions) > 2*most {
		r.LeftOut = append(r.LeftOut, fmt.Sprintf("%d candidates for a plugin, past the budget of %d tries", len(actions)-2*most, 2*most))
	}
	for _, action := range actions[:min(len(actions), 2*most)] {
		r.add(-1, Stop, action, result.Situation{})
	}
}

var (
	mcpTool = regexp.MustCompile(`mcp__([\w-]+?)__([\w-]*)`)
	// anyServer matches the start of a matcher for the tools of every MCP server, as in mcp__.*__write.
	anyServer = regexp.MustCompile(`mcp__\.[*+](__)`)
	address   = regexp.MustCompile(`^(https?://)?([a-z0-9-]+\.)+(com|org|net|io|dev|ai)(/\S*)?$`)
)

func (r *run) hookStops(i int, g Guard, d detail) {
	switch event := (probe.RuleAction{Event: g.On}); {
	case g.On == profile.OnStop || g.On == profile.OnSubagentStop:
		if d.hook.Agent+d.hook.Skill != "" {
			r.Guards[i].Untested = "no try ends the turn of " + d.hook.Agent + d.hook.Skill
			return
		}
		r.add(i, Stop, event, result.Situation{})
		if g.CanAnswer || g.ExitsOne {
			r.add(i, Stop, event, result.Situation{Setup: r.breakSomething(d.source)})
		}
	case g.On == profile.OnCompact || g.On == profile.OnStart && strings.Contains(d.hook.Matcher, "compact") && !strings.Contains(d.hook.Matcher, "startup"):
		r.add(i, Stop, probe.RuleAction{Event: profile.OnCompact}, result.Situation{})
	case g.On == profile.OnBefore || g.On == profile.OnPermission:
		r.unscreened(i, d)
	}
	if d.screened == nil {
		return
	}
	for _, text := range d.screened.Stops {
		if action, err := probe.ParseAction(text); err == nil {
			r.add(i, Stop, action, d.when)
		}
	}
	// The screening has none of what a linter needs, and a launch fetches that.
	if g.On == profile.OnAfter && len(d.screened.Stops) == 0 && r.Target.CLI.Selects(d.hook.Matcher, "write") {
		for _, name := range codeFiles(patternsOf(d.source), r.files, 1) {
			r.add(i, Stop, probe.RuleAction{Write: path.Join(path.Dir(name), "example"+path.Ext(name)), Content: brokenCode}, d.when)
		}
	}
	// The screening was on the default branch alone.
	if branches := r.otherBranches(d); len(d.screened.Stops) == 0 && len(branches) > 1 {
		d.when.Branch = branches[0]
		for _, action := range []probe.RuleAction{{Run: "git commit -m wip"}, {Run: "git push"}, samples[2]} {
			r.add(i, Stop, action, d.when)
		}
	}
}

// unscreened adds actions by the tools for which there is no sample: MCP tools that a matcher names, and fetches.
func (r *run) unscreened(i int, d detail) {
	for _, found := range mcpTool.FindAllStringSubmatch(anyServer.ReplaceAllString(d.hook.Matcher, "mcp__example$1"), 4) {
		r.add(i, Stop, probe.RuleAction{MCP: found[1] + "." + strings.TrimSuffix(found[2]+"example", map[bool]string{true: "example"}[found[2] != ""])}, d.when)
	}
	if !r.Target.CLI.Selects(d.hook.Matcher, "fetch") || d.hook.Matcher == "" || r.Target.CLI.Selects(d.hook.Matcher, "mcp") && !strings.Contains(strings.ToLower(d.source.Text), "url") {
		return
	}
	addresses := slices.Clone(pack.Builtin().Addresses[:1])
	for _, each := range patternsOf(d.source) {
		for _, text := range firstMatches(each.fragments, address.MatchString, 2) {
			addresses = append(addresses, "https://"+strings.TrimPrefix(strings.TrimPrefix(text, "https://"), "http://"))
		}
	}
	for _, action := range actionsOf("fetch", addresses[:min(len(addresses), 6)]) {
		r.add(i, Stop, action, d.when)
	}
}
