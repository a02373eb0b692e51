package profile

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"
	"text/template"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/platform/npm"
)

// Values are what a profile's templates can use.
type Values struct {
	// URL is the model's address, with no path. Model is its name, and Key a dummy API key.
	URL, Model, Key string
	Prompt          string
	// Resume is set when the CLI is started again, to go on with its last session.
	Resume  bool
	Version string
	// Hook is the command to register, and empty when there is none. Timeout is its limit in seconds.
	Hook    string
	Timeout int
	// MCP is the path of a Node script that serves the MCP tool, and empty when no probe needs it.
	MCP string
	// Server is the name under which to register that script.
	Server string
	// Plugins are the folders of the user's plugins for this CLI.
	Plugins []string
	Vars    map[string]string
	// Place gives .Root, .Dir and .Folders.
	Place

	numbering npm.Numbering
}

// Call is what a tool's Args can use.
type Call struct {
	Command string
	// Path is absolute. Content is a new file's text, and Old and New are an edit's.
	Path, Content, Old, New string
	// Pattern is what a search looks for.
	Pattern string
	// Kept is the text that an earlier step's Expect captured, such as the ID of a running shell.
	Kept string
	// Prompt is a sub-agent's task.
	Prompt string
	// Server and Tool name an MCP tool, and Input is its arguments, as a JSON object.
	Server, Tool, Input string
	// URL is what is fetched. Name is that of a skill or a resource, and Agent that of one of the repository's sub-agents.
	URL, Name, Agent string
	// Place gives .Root and .Dir.
	Place
}

var functions = template.FuncMap{
	"json": func(text string) (string, error) {
		var out bytes.Buffer
		enc := json.NewEncoder(&out)
		enc.SetEscapeHTML(false)
		err := enc.Encode(text)
		return strings.TrimSpace(out.String()), err
	},
	"shell": func(text string) string { return shellquote.Join(text) },
	// prefix starts each line with a mark, as a patch needs.
	"prefix": func(mark, text string) string {
		return mark + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+mark)
	},
	"base":       path.Base,
	"trimSuffix": strings.TrimSuffix,
	// next ends one item of argv and starts another.
	"next": func() string { return "\x00" },
}

// Render fills a template.
func Render[T Values | Call](text string, values T) (string, error) {
	// For a Call the assertion fails, and versions are then compared as plain semver.
	launch, _ := any(values).(Values)
	before := func(limit, version string) bool {
		return npm.IsVersion(version) && launch.numbering.Compare(version, limit) < 0
	}
	parsed, err := template.New("").Funcs(functions).Funcs(template.FuncMap{"before": before}).Option("missingkey=zero").Parse(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, values)
	return out.String(), err
}

// Rendered is a launch with its templates filled.
type Rendered struct {
	Argv    []string
	Env     map[string]string
	Files   map[string]string
	Prepare string
}

// Render fills the launch's templates.
func (l Launch) Render(values Values) (Rendered, error) {
	values.numbering = l.Install.Numbering()
	var failure error
	fill := func(text string) string {
		out, err := Render(text, values)
		if err != nil {
			failure = err
		}
		return out
	}
	r := Rendered{Env: map[string]string{}, Files: map[string]string{}, Prepare: strings.TrimSpace(fill(l.Prepare))}
	for _, arg := range l.Argv {
		r.Argv = append(r.Argv, strings.FieldsFunc(fill(arg), func(r rune) bool { return r == 0 })...)
	}
	for name, value := range l.Env {
		if value = fill(value); value != "" {
			r.Env[name] = value
		}
	}
	for name, content := range l.Files {
		if content = fill(content); strings.TrimSpace(content) != "" {
			r.Files[values.Locate(fill(name))] = content
		}
	}
	return r, failure
}
