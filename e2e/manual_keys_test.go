package e2e

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/config/schema"
)

func TestTheReferenceOfConfigKeysIsCurrent(t *testing.T) {
	t.Parallel()
	document, err := schema.Of("config")
	require.NoError(t, err)
	root := gjson.ParseBytes(document)
	reference := keyReference{definitions: root.Get("$defs").Map(), listedAt: map[string]string{}}
	text := reference.section("", root)
	require.Contains(t, text, "## `rules.NAME.when`", "a section inside a map")
	requireInManual(t, "config-keys.md", "keys", text)
}

// keyReference turns the config's JSON Schema into Markdown. The schema's descriptions are the comments on the config's Go types.
type keyReference struct {
	definitions map[string]gjson.Result
	// listedAt has the section in which each definition is listed, so that `allow` does not repeat the keys of `deny`.
	listedAt map[string]string
}

// keyEntry is one line of the reference. It has several keys if one comment describes them all, as in "Port and UIPort are…".
type keyEntry struct {
	keys        []string
	description string
}

// section lists the keys of the object at path, and then the objects under them.
func (r keyReference) section(path string, object gjson.Result) string {
	var entries []keyEntry
	var keys, undescribed []string
	var nested strings.Builder
	object.Get("properties").ForEach(func(name, property gjson.Result) bool {
		key, description := name.Str, property.Get("description").Str
		keys = append(keys, key)
		below := r.below(strings.TrimPrefix(path+"."+key, "."), property)
		nested.WriteString(below)
		switch last := len(entries) - 1; {
		case description != "":
			entries = append(entries, keyEntry{[]string{key}, description})
		case last >= 0 && slices.ContainsFunc(goName.FindAllString(entries[last].description, -1), sameName(key)):
			entries[last].keys = append(entries[last].keys, key)
		case below == "":
			undescribed = append(undescribed, fmt.Sprintf("`%s` (%s)", key, r.kind(property)))
		}
		return true
	})
	var out strings.Builder
	if path != "" {
		fmt.Fprintf(&out, "\n## `%s`\n", path)
		// A type's comment starts with its Go name, which means nothing to a user.
		if _, rest, found := strings.Cut(object.Get("description").Str, " "); found {
			fmt.Fprintf(&out, "\n`%s` %s\n", path, rest)
		}
		if len(entries)+len(undescribed) > 0 {
			out.WriteString("\n")
		}
	}
	for _, entry := range entries {
		fmt.Fprintf(&out, "- %s\n", entry.sentence(keys))
	}
	if len(undescribed) > 0 {
		fmt.Fprintf(&out, "- %s\n", strings.Join(undescribed, ", "))
	}
	return out.String() + nested.String()
}

// below returns the section of the object that a value holds: directly, as the items of a list, or as the values of a map.
func (r keyReference) below(path string, value gjson.Result) string {
	if name := definitionName(value); name != "" {
		if r.listedAt[name] != "" {
			return ""
		}
		r.listedAt[name] = path
		return r.below(path, r.definitions[name])
	}
	if value.Get("properties").Exists() {
		return r.section(path, value)
	}
	if values := value.Get("additionalProperties"); values.IsObject() {
		return r.below(path+".NAME", values)
	}
	text := ""
	for _, choice := range value.Get("anyOf").Array() {
		text = cmp.Or(text, r.below(path, choice))
	}
	return text
}

// kind names the type of a value, for a key that has no description.
func (r keyReference) kind(value gjson.Result) string {
	switch name := definitionName(value); {
	case name == "text":
		return "text"
	case name != "":
		return "same keys as `" + r.listedAt[name] + "`"
	case value.Get("pattern").Exists():
		return "duration"
	case value.Get("anyOf").Exists():
		return "list"
	case value.Get("type").Str == "object":
		return "map"
	}
	return value.Get("type").Str
}

// definitionName returns the name of the definition that a value refers to, or "" if it refers to none.
func definitionName(value gjson.Result) string {
	return strings.TrimPrefix(value.Get("$ref").Str, "#/$defs/")
}

var goName = regexp.MustCompile(`\b[A-Z]\w*`)

func sameName(key string) func(string) bool {
	return func(word string) bool { return strings.EqualFold(word, key) }
}

// sentence writes the Go names in a description as keys: "UIPort is…" becomes "`uiPort` is…".
func (e keyEntry) sentence(siblings []string) string {
	text := goName.ReplaceAllStringFunc(e.description, func(word string) string {
		// These are also ordinary words, as in "CLIs limits the rule to these CLIs", and stand for a key only at the start.
		if slices.Contains([]string{"CLI", "CLIs", "GitHub", "GOPROXY", "MCP", "UI"}, word) {
			return word
		}
		if i := slices.IndexFunc(siblings, sameName(word)); i >= 0 {
			return "`" + siblings[i] + "`"
		}
		return word
	})
	key := e.keys[0]
	first, rest, _ := strings.Cut(text, " ")
	switch {
	case strings.EqualFold(first, key):
		return "`" + key + "` " + rest
	case strings.HasPrefix(first, "`"+key+"`"):
		return text
	}
	return "`" + strings.Join(e.keys, "`, `") + "`: " + text
}
