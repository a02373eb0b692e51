package settings

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Hook is a hook that a file registers.
type Hook struct {
	// Place is that of its command.
	result.Place
	// Event is the vendor's name for it, as it is written. It is empty in a launch of format 1 or 2, which has only hooks before a tool call.
	Event   string `json:"event,omitempty"`
	Matcher string `json:"matcher,omitempty"`
	// MatcherLine is the line of its matcher, if it has one.
	MatcherLine int `json:"matcherLine,omitempty"`
	// Type is set for a hook that is no command: http, prompt, agent or mcp_tool.
	Type string `json:"type,omitempty"`
	// Mark is the longest part of its command that has no variable, by which a record of it is recognised. It is empty for a
	// hook that is no command.
	Mark string `json:"mark,omitempty"`
	// Plugin is the folder of the plugin that it belongs to, in the sandbox.
	Plugin string `json:"plugin,omitempty"`
	// If limits it to some of the calls that the matcher selects. Agent and Skill limit it to the sub-agent or the skill in whose
	// front matter it is.
	If    string `json:"if,omitempty"`
	Agent string `json:"agent,omitempty"`
	Skill string `json:"skill,omitempty"`
	// Async is set if the CLI does not wait for it.
	Async bool `json:"async,omitempty"`
	// Borrowed is set if its file was written for another CLI.
	Borrowed bool `json:"borrowed,omitempty"`
	// Flat is set if its entry stands directly in the event's list, with no "hooks" list around it. Untyped is set if it has no "type".
	Flat    bool `json:"flat,omitempty"`
	Untyped bool `json:"untyped,omitempty"`
	// Loose is its file's.
	Loose *Problem `json:"loose,omitempty"`

	// Command is as it is written, and Argv its program and arguments if it starts without a shell. Neither is saved: they can hold a key.
	Command string   `json:"-"`
	Argv    []string `json:"-"`
	// CommandAt, MatcherAt and EventAt are where the file has those. For a hook that is no command, CommandAt is its address or
	// its prompt. MemberAt is CommandAt with its key. That and EventAt are known only in JSON.
	CommandAt, MemberAt, MatcherAt, EventAt Span `json:"-"`
}

// Conditional reports whether the CLI runs the hook for only some of the calls that its matcher selects.
func (h Hook) Conditional() bool { return h.If+h.Agent+h.Skill != "" }

// Misshapen reports whether the hook's entry has the wrong shape for a CLI, given whether that CLI wants nested entries.
func (h Hook) Misshapen(nested bool) bool { return nested && (h.Flat || h.Untyped) }

// Hooks lists the hooks that the file registers, for any event. It also finds those whose event is in the wrong letter case or at the
// wrong depth, since the point is to notice that the CLI does not run them.
func (f File) Hooks() []Hook {
	base := Hook{Loose: f.Loose, Flat: true, MatcherAt: Span{Start: -1}}
	switch name := cmp.Or(f.root.Get("name").Str, strings.TrimSuffix(path.Base(f.name), ".md")); {
	case path.Base(f.name) == "SKILL.md":
		base.Skill = path.Base(path.Dir(f.name))
	case path.Ext(f.name) == ".md" && strings.Contains(f.name, "agents/"):
		base.Agent = name
	case path.Ext(f.name) == ".md":
		base.Skill = name
	}
	return hookReader{f, f.finder()}.under(f.root, 1, base)
}

type hookReader struct {
	File
	find func(gjson.Result) Span
}

func (r hookReader) under(node gjson.Result, depth int, base Hook) (hooks []Hook) {
	const maxDepth = 4
	node.ForEach(func(key, value gjson.Result) bool {
		if base.Event, base.EventAt = key.Str, (Span{Start: -1}); value.IsArray() {
			if !r.converted {
				base.EventAt = r.find(key)
			}
			hooks = append(hooks, r.entries(value, base)...)
		} else if value.IsObject() && depth < maxDepth && !strings.Contains(strings.ToLower(key.Str), "mcp") {
			hooks = append(hooks, r.under(value, depth+1, base)...)
		}
		return true
	})
	return hooks
}

func (r hookReader) entries(list gjson.Result, outer Hook) (hooks []Hook) {
	list.ForEach(func(_, entry gjson.Result) bool {
		hook := outer
		hook.If, hook.Async = cmp.Or(entry.Get("if").String(), hook.If), entry.Get("async").Bool() || entry.Get("asyncRewake").Bool()
		if own := entry.Get("matcher"); own.Exists() {
			hook.Matcher, hook.MatcherAt = own.String(), r.find(own)
			hook.MatcherLine = r.place(hook.MatcherAt.Start).Line
		}
		if inner := entry.Get("hooks"); inner.IsArray() {
			hook.Flat = false
			hooks = append(hooks, r.entries(inner, hook)...)
		} else if r.fill(&hook, entry) {
			hooks = append(hooks, hook)
		}
		return true
	})
	return hooks
}

// fill reads what an entry runs. It reports false for an entry that is no hook.
func (r hookReader) fill(hook *Hook, entry gjson.Result) bool {
	for _, key := range []string{"exec", "bash", "command", "url", "prompt", "tool"} {
		value, isCommand := entry.Get(key), key == "exec" || key == "bash" || key == "command"
		if value.Type != gjson.String || !isCommand && entry.Get("type").Str == "" {
			continue
		}
		hook.CommandAt, hook.Untyped = r.find(value), !entry.Get("type").Exists()
		entry.ForEach(func(name, _ gjson.Result) bool {
			if name.Str == key && !r.converted {
				hook.MemberAt = Span{name.Index, hook.CommandAt.End}
			}
			return true
		})
		if hook.Place, hook.Command = r.place(hook.CommandAt.Start), value.Str; !isCommand {
			hook.Type = entry.Get("type").Str
			return true
		}
		words := []string{value.Str}
		if entry.Get("args").IsArray() || key == "exec" {
			for _, arg := range entry.Get("args").Array() {
				words = append(words, arg.String())
			}
			hook.Argv = words
		}
		hook.Mark = markOf(words)
		return true
	}
	return false
}

// variable matches what a CLI or a shell may replace in a command before the recorder sees it.
var variable = regexp.MustCompile(`\$\{[^}]*\}|\$\w+|["']|^\./`)

func markOf(words []string) (mark string) {
	for _, word := range words {
		for _, part := range variable.Split(word, -1) {
			if part = strings.TrimSpace(part); len(part) > len(mark) {
				mark = part
			}
		}
	}
	return mark
}
