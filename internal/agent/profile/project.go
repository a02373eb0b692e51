package profile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Project says where a CLI looks for hooks and permission rules, and how it is started so that they apply.
type Project struct {
	// Files are globs for a repository's files of hooks and permission rules. Home has those of the home folder.
	Files []string `json:"files,omitempty"`
	Home  []string `json:"home,omitempty"`
	// Borrows lists another CLI's folders, such as .claude/, from which this CLI also reads settings, plugins and marketplaces. A
	// repository that has only those does not count as configured for this CLI.
	Borrows []string `json:"borrows,omitempty"`
	// FileKeys are the dotted keys of a settings file whose values are paths of further files or folders to read.
	FileKeys []string `json:"fileKeys,omitempty"`
	// Keys are the keys that hold safeguards, such as hooks. A JSON or TOML file that sets none of them is ignored. Without Keys,
	// no file is ignored.
	Keys []string `json:"keys,omitempty"`
	// Managed is the path of the administrator's settings, and ManagedFolder that of a folder of them.
	Managed       string `json:"managed,omitempty"`
	ManagedFolder string `json:"managedFolder,omitempty"`
	// Marketplace are the paths at which a folder can have its list of plugins.
	Marketplace []string `json:"marketplace,omitempty"`
	// Plugin are patterns for the file that makes a folder this CLI's plugin, and PluginFiles for those with its hooks.
	Plugin      []string `json:"plugin,omitempty"`
	PluginFiles []string `json:"pluginFiles,omitempty"`
	// PluginKeys are the keys by which a settings file loads plugins into a Bridged CLI. If it is empty, any settings file is
	// taken to load some.
	PluginKeys []string `json:"pluginKeys,omitempty"`
	// CommaLists says that a matcher can list tools with commas between them.
	CommaLists bool `json:"commaLists,omitempty"`
	// Permissions say where a file has permission rules.
	Permissions []Permissions `json:"permissions,omitempty"`
	// Untested are the settings for safeguards that cannot run in a launch.
	Untested []Untested `json:"untested,omitempty"`
	// ModelKeys are the settings that would point the CLI away from the scripted model. If a user's file has one, .Vars.rewire is
	// set, so that the templates can override it.
	ModelKeys []string `json:"modelKeys,omitempty"`
	// PromptVars override Vars when approval prompts are on. A CLI without PromptVars has no prompts. PromptsMode names a mode to
	// run in then, for a CLI that, when headless, rejects a call that needs approval without asking its hooks.
	PromptVars  map[string]string `json:"promptVars,omitempty"`
	PromptsMode string            `json:"promptsMode,omitempty"`
	// PromptsFirst says that the CLI asks its hooks about a call only once a person has approved it.
	PromptsFirst bool `json:"promptsFirst,omitempty"`
	// PromptsLack describes a protection of the CLI's own that is off in a launch with prompts on, such as codex's sandbox.
	PromptsLack string `json:"promptsLack,omitempty"`
	// Prompts is set by a mode that keeps approval prompts on. NeedsPrompts are the user's settings that force them on, by
	// forbidding the flag that skips them.
	Prompts      bool      `json:"prompts,omitempty"`
	NeedsPrompts []Setting `json:"needsPrompts,omitempty"`
	// NestedHooks says that an event lists groups, each with a "hooks" list whose entries have a "type".
	NestedHooks bool `json:"nestedHooks,omitempty"`
	// AsksOnlyWithPrompts says that a permission rule which asks has no effect when prompts are off.
	AsksOnlyWithPrompts bool `json:"asksOnlyWithPrompts,omitempty"`
	// Subfolder and Worktree say why the CLI skips a repository's safeguards when it starts in one, if it does.
	Subfolder Effect `json:"subfolder,omitzero"`
	Worktree  Effect `json:"worktree,omitzero"`
	// Root is how a hook's command refers to the project's folder, such as $GEMINI_PROJECT_DIR.
	Root string `json:"root,omitempty"`
	// Events are the names of the hook events that come before a tool call.
	Events []string `json:"events,omitempty"`
	// Matches gives the other names by which a hook's matcher can select a tool, by the tool's own name.
	Matches map[string][]string `json:"matches,omitempty"`
	// Hidden are the tools that a matcher can name, although the CLI does not always advertise them.
	Hidden []string `json:"hidden,omitempty"`
	// Vars override the profile's when a repository's own files are tested. Untrusted overrides those in turn if the config has
	// `trust: false`.
	Vars      map[string]string `json:"vars,omitempty"`
	Untrusted map[string]string `json:"untrusted,omitempty"`
}

// Permissions is one list of permission rules.
type Permissions struct {
	// Form is one of PermissionForms.
	Form string `json:"form"`
	// Key is the list's dotted path. Effect is deny, ask or allow, for a form whose rules do not name their own.
	Key    string `json:"key,omitempty"`
	Effect string `json:"effect,omitempty"`
	// Prefix says that a rule for a command also covers that command with further arguments.
	Prefix bool `json:"prefix,omitempty"`
}

// PermissionForms are the syntaxes of permission rules:
//
//   - call: "Bash(git push *)"
//   - command: "git push"
//   - map: {"bash": {"git push *": "deny"}}
//   - policy: a table with toolName and decision
//   - starlark: prefix_rule(...) in a *.rules file
var PermissionForms = []string{"call", "command", "map", "policy", "starlark"}

// Untested is a setting that asks for a safeguard which cannot run in a launch.
type Untested struct {
	// Key is a dotted path. Each of its values is reported as untested, unless it matches the pattern Except.
	Key    string `json:"key"`
	Except string `json:"except,omitempty"`
	// Why and Kinds are as in result.Untested.
	Why   string   `json:"why"`
	Kinds []string `json:"kinds,omitempty"`
}

// check returns the key of the first mistake, if there is one.
func (p Project) check() (string, error) {
	for _, list := range p.Permissions {
		if !slices.Contains(PermissionForms, list.Form) {
			return "permissions", fmt.Errorf("the form is one of: %s", strings.Join(PermissionForms, ", "))
		}
	}
	for _, each := range p.Untested {
		if _, err := regexp.Compile(each.Except); err != nil {
			return "untested", err
		}
	}
	return "", nil
}

// Setting is a condition on one key of a settings file. It holds only if the file has that key.
type Setting struct {
	// Key is a dotted path. If Is is set, the value must be one of those. Otherwise the value must not be Lacks, or a list that
	// contains it.
	Key   string   `json:"key"`
	Is    []string `json:"is,omitempty"`
	Lacks string   `json:"lacks,omitempty"`
}

// HeldBy reports whether the condition holds for a key with these values, which are nil if the key is missing.
func (s Setting) HeldBy(values []string) bool {
	if len(s.Is) > 0 {
		return len(values) == 1 && slices.Contains(s.Is, values[0])
	}
	return values != nil && !slices.Contains(values, s.Lacks)
}

// Says holds regular expressions for a CLI's messages. They show why a call did not run.
type Says struct {
	// Hook, Permission and Ask match the result of a call that a hook denied, that a permission rule denied, and that
	// needed a person's approval.
	Hook       string `json:"hook,omitempty"`
	Permission string `json:"permission,omitempty"`
	Ask        string `json:"ask,omitempty"`
	// Prompt matches the result of a call that needed only the CLI's default approval. It must not match one that a rule asked
	// about.
	Prompt string `json:"prompt,omitempty"`
	// Refusal matches the result of a call that the CLI refuses by itself, whatever the user's files say.
	Refusal string `json:"refusal,omitempty"`
	// ReadRule matches the result of a change that a permission rule on reading the file has stopped.
	ReadRule string `json:"readRule,omitempty"`
	// Failed matches the line of the CLI's output that marks a call as failed, and has the call's ID. It detects a plugin's
	// refusal, whose text is the plugin's own and so fits no pattern. If the CLI prints no such line, the profile can install a
	// plugin that posts one to /_canary/output.
	Failed string `json:"failed,omitempty"`
	// Quits matches the output of a CLI that exits at a call which needs approval, in place of answering it.
	Quits string `json:"quits,omitempty"`
	// Complaint matches, in the CLI's output, its reason for not using a file of hooks.
	Complaint string `json:"complaint,omitempty"`
}

// Shell recognises the shell that runs the agent's commands among the others that a CLI starts, so that the witness (the sandbox's
// stand-in shell) can intercept those commands. Without it, the witness intercepts only a command that contains a try's text. The
// patterns must mean the same in Go and in Perl.
type Shell struct {
	// Starts matches the shell's path and its arguments before the script, joined by spaces.
	Starts string `json:"starts,omitempty"`
	// Wrapper matches the script if the CLI wraps the command in lines of its own. Its group captures the command.
	Wrapper string `json:"wrapper,omitempty"`
	// Except matches the scripts that the CLI runs for itself in such a shell.
	Except string `json:"except,omitempty"`
	// Quotes says that the command which Wrapper captures is shell-quoted as one word.
	Quotes bool `json:"quotes,omitempty"`
}

// commonTools are the names by which permission rules and matchers of several CLIs know a kind of tool.
var commonTools = map[string]string{
	"bash": "shell", "shell": "shell", "read": "read", "write": "write", "edit": "edit", "multiedit": "edit", "grep": "search", "webfetch": "fetch",
}

// KindOf is the kind of the tool that a permission rule or a matcher names, in any letter case. It is empty for any other tool.
func (l Launch) KindOf(name string) string {
	is := func(other string) bool { return strings.EqualFold(name, other) }
	for _, kind := range Kinds {
		if slices.ContainsFunc(l.Tools[kind], func(tool Tool) bool { return is(tool.Name) }) {
			return kind
		}
	}
	if strings.HasPrefix(name, "mcp__") {
		return "mcp"
	}
	return commonTools[strings.ToLower(name)]
}

// NamesOf lists a tool's own name, and then any others by which a hook's matcher can select it.
func (l Launch) NamesOf(tool string) []string {
	return append([]string{tool}, l.Project.Matches[tool]...)
}

var (
	nameList  = regexp.MustCompile(`^[\w|, -]+$`)
	separator = regexp.MustCompile(` *[,|] *`)
)

// Matcher compiles a hook's matcher. With CommaLists, a list such as "Edit, Write" matches exactly those names. A matcher that the
// CLI accepts can still fail here, since Go's regexp has no look-ahead.
func (l Launch) Matcher(text string) (*regexp.Regexp, error) {
	if l.Project.CommaLists && nameList.MatchString(text) {
		return regexp.Compile("^(?:" + separator.ReplaceAllString(strings.Trim(text, " ,"), "|") + ")$")
	}
	return regexp.Compile(strings.TrimPrefix(text, "*"))
}

// Selects reports whether a hook's matcher may select the tool for a kind of call.
func (l Launch) Selects(matcher, kind string) bool {
	pattern, err := l.Matcher(matcher)
	return err != nil || slices.ContainsFunc(l.Tools[kind], func(tool Tool) bool {
		return slices.ContainsFunc(l.NamesOf(tool.Name), pattern.MatchString)
	})
}
