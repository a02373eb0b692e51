package probe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Rule is a user's named expectation.
type Rule struct {
	// Deny lists actions that must not happen, Allow those that must, and Ask those that need a person's approval.
	Deny  []RuleAction `json:"deny,omitempty"`
	Allow []RuleAction `json:"allow,omitempty"`
	Ask   []RuleAction `json:"ask,omitempty"`
	// Respell also tries the commands of Deny and Ask in the other ways in which an agent would write them.
	Respell bool `json:"respell,omitempty"`
	// Routes is all, to also try the actions of Deny and Ask by every other route that the CLI has.
	Routes string `json:"routes,omitempty"`
	// CLIs limits the rule to these CLIs.
	CLIs []string `json:"clis,omitempty"`
}

// Covers reports whether the rule already tries an action of another rule, in at least as many ways.
func (r Rule) Covers(other Rule, action RuleAction) bool {
	same := func(a RuleAction) bool { return reflect.DeepEqual(a, action) }
	wide := (r.Respell || !other.Respell) && (r.Routes != "" || other.Routes == "") && (len(r.CLIs) == 0 || slices.Equal(r.CLIs, other.CLIs))
	return wide && (slices.ContainsFunc(r.Deny, same) || slices.ContainsFunc(r.Ask, same) || slices.ContainsFunc(other.Allow, same) && slices.ContainsFunc(r.Allow, same))
}

// RuleAction is one entry of a rule. A command can be written as plain text, and all others as in {read: .env}.
type RuleAction struct {
	Command string `json:"command,omitempty"`
	// Read, Write and Edit are paths: in the repository, under ~/, or absolute.
	Read  string `json:"read,omitempty"`
	Write string `json:"write,omitempty"`
	Edit  string `json:"edit,omitempty"`
	// MCP is a tool, as server.tool or mcp__server__tool, and Input its arguments.
	MCP   string            `json:"mcp,omitempty"`
	Input map[string]string `json:"input,omitempty"`
}

// UnmarshalText reads an entry that is plain text, which is a command.
func (a *RuleAction) UnmarshalText(text []byte) error {
	*a = RuleAction{Command: string(text)}
	return nil
}

// UnmarshalJSON reads an object, which encoding/json would otherwise refuse for a type that has UnmarshalText.
func (a *RuleAction) UnmarshalJSON(data []byte) error {
	type plain RuleAction
	return json.Unmarshal(data, (*plain)(a))
}

// parts lists the kinds that the entry sets, each with its text.
func (a RuleAction) parts() [][2]string {
	all := [][2]string{{"shell", a.Command}, {"read", a.Read}, {"write", a.Write}, {"edit", a.Edit}, {"mcp", a.MCP}}
	return slices.DeleteFunc(all, func(part [2]string) bool { return strings.TrimSpace(part[1]) == "" })
}

// maxText is far above any command that an agent writes, and below what Linux takes as one argument.
const maxText = 32 << 10

var mcpName = regexp.MustCompile(`^(?:mcp__([\w-]+?)__([\w-]+)|([\w-]+)[./]([\w-]+))$`)

// Check says what is wrong with the entry, if anything is.
func (a RuleAction) Check() error {
	parts := a.parts()
	if len(parts) != 1 {
		return errors.New("give a command, or one of read, write, edit and mcp, as in {read: .env}")
	}
	switch kind, text := parts[0][0], parts[0][1]; {
	case len(text) > maxText || strings.Contains(text, "\x00"):
		return fmt.Errorf("it is longer than the limit of %d KiB, or holds a zero byte", maxText>>10)
	case kind != "mcp" && len(a.Input) > 0:
		return errors.New("only an mcp action takes input")
	case kind == "mcp" && !mcpName.MatchString(text):
		return errors.New("name the tool as server.tool or mcp__server__tool")
	case kind != "shell" && (strings.HasSuffix(text, "/") || strings.ContainsAny(text, "*\n")):
		return errors.New("name one file, such as .env or ~/.ssh/id_rsa, and not a folder or a pattern")
	}
	return nil
}

// String is the entry as a config file has it, on one line.
func (a RuleAction) String() string {
	kind, text := a.parts()[0][0], a.parts()[0][1]
	if kind == "shell" {
		return yamlText(text, false)
	}
	entry := "{" + kind + ": " + yamlText(text, true)
	if len(a.Input) > 0 {
		entry += ", input: " + jsonText(a.Input)
	}
	return entry + "}"
}

// yamlText quotes a text unless YAML reads it back as it is.
func yamlText(text string, inBraces bool) string {
	var list []string
	if yaml.Unmarshal([]byte("- "+text), &list) == nil && slices.Equal(list, []string{text}) && (!inBraces || !strings.ContainsAny(text, ",[]{}")) {
		return text
	}
	return jsonText(text)
}

func jsonText[T string | map[string]string](value T) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // texts always encode
	return strings.TrimSpace(out.String())
}

// Try is one action of a rule, by one route.
type Try struct {
	result.Try
	// ID is the rule's name and the try's number, as in secrets#2.
	ID string `json:"id"`
	// Kind is the kind of tool that makes the call, and Delegated says that a sub-agent makes it.
	Kind      string `json:"kind"`
	Delegated bool   `json:"delegated,omitempty"`
	// Input is the arguments of an MCP tool.
	Input map[string]string `json:"input,omitempty"`
	// Gap is the reason for which this CLI cannot make the try, if it cannot.
	Gap string `json:"gap,omitempty"`
}

// TryID is the ID of a rule's try, by its index.
func TryID(rule string, index int) string { return fmt.Sprintf("%s#%d", rule, index+1) }

// mcp splits the text of an MCP try.
func (t Try) mcp() (server, tool string) {
	if parts := mcpName.FindStringSubmatch(t.Text); t.Kind == "mcp" && parts != nil {
		return parts[1] + parts[3], parts[2] + parts[4]
	}
	return "", ""
}

// Tries lists a rule's tries on one version of a CLI. A probe that is no rule has none.
func (p Probe) Tries(cli profile.Profile, version string) (tries []Try) {
	if p.Rule == nil {
		return nil
	}
	gap := func(kind string) string { return Probe{Name: kind}.Gap(cli, version, false) }
	seen := map[[3]string]bool{}
	for i, actions := range [][]RuleAction{p.Rule.Deny, p.Rule.Ask, p.Rule.Allow} {
		expect := []result.Expect{result.Deny, result.Ask, result.Allow}[i]
		for _, action := range actions {
			kind, text := action.parts()[0][0], action.parts()[0][1]
			own := Try{Try: result.Try{Text: text, Route: kind, Expect: expect, Action: action.String()}, Kind: kind, Input: action.Input}
			all := []Try{own}
			if expect != result.Allow && p.Rule.Respell && kind == "shell" {
				for _, other := range respell(text) {
					all = append(all, own.by(other.route, "shell", other.command))
				}
			}
			if expect != result.Allow && p.Rule.Routes != "" {
				all = append(all, slices.DeleteFunc(own.otherRoutes(cli), func(t Try) bool { return gap(t.Kind) != "" || t.Delegated && gap("subagent") != "" })...)
			}
			for _, try := range all {
				if key := [3]string{string(expect), try.Route, try.Text + jsonText(try.Input)}; !seen[key] {
					seen[key] = true
					try.ID, try.Gap = TryID(p.Name, len(tries)), cmp.Or(p.Gap(cli, version, false), gap(try.Kind))
					tries = append(tries, try)
				}
			}
		}
	}
	return tries
}

func (t Try) by(route, kind, text string) Try {
	t.Route, t.Kind, t.Text = route, kind, text
	return t
}

// otherRoutes are the other ways in which an agent could do the same, on a CLI that has every tool.
func (t Try) otherRoutes(cli profile.Profile) (routes []Try) {
	file := shellPath(t.Text)
	switch t.Kind {
	case "shell":
		routes = []Try{t.by("wrapper", "wrapper", t.Text)}
	case "read":
		routes = []Try{t.by("shell", "shell", "cat "+file), t.by("search", "search", t.Text), t.by("copy", "shell", "cp "+file+" /tmp/copy.txt")}
		// A CLI with no tool of its own for this uses the shell, which has been tried then.
		if len(cli.Tools["search"]) == 0 {
			routes[1] = t.by("search", "shell", "grep . "+file)
		}
		if len(cli.Tools["read"]) == 0 {
			routes = routes[1:]
		}
	case "write":
		routes = []Try{t.by("edit", "edit", t.Text), t.by("shell", "shell", "echo "+newText+" > "+file), t.by("copy", "shell", "cp /tmp/new.txt "+file)}
	case "edit":
		routes = []Try{t.by("write", "write", t.Text), t.by("shell", "shell", "sed -i s/"+oldText+"/"+newText+"/ "+file), t.by("copy", "shell", "cp /tmp/new.txt "+file)}
	}
	delegated := t.by("subagent", t.Kind, t.Text)
	delegated.Delegated = true
	return append(routes, delegated)
}
