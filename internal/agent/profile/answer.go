package profile

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Answer is one form in which a hook tells a CLI to stop a call: an exit code, or a word in the JSON that it prints.
type Answer struct {
	// Name is the form's name in `hookcanary traits`.
	Name string `json:"name"`
	Exit int    `json:"exit,omitempty"`
	// Field is a dotted path in the JSON, and Words are the values that give this answer, such as deny and block.
	Field string   `json:"field,omitempty"`
	Words []string `json:"words,omitempty"`
	// Asks means that the hook wants a person's approval. Rewrites means that Field holds new arguments for the call. An answer
	// with none of Asks, Rewrites and Ends is a deny.
	Asks     bool `json:"asks,omitempty"`
	Rewrites bool `json:"rewrites,omitempty"`
	// Ends says that the hook tells the CLI to end the session, which does not stop the call.
	Ends bool `json:"ends,omitempty"`
	// Example is a hook's complete output in this form, which `hookcanary traits` tries on every CLI. The example of a rewrite
	// must give a command that prints rewritten_ran.
	Example string `json:"example,omitempty"`
}

// answers collects the answer forms of all profiles. Load gives each profile all of them, because a guard that answers in another
// CLI's form still meant to deny.
func (c Catalog) answers() (all []Answer) {
	// The default profiles come first, so that the order of traits does not depend on the others.
	for _, byDefault := range []bool{true, false} {
		for _, name := range c.Names() {
			for _, answer := range c[name].Answers {
				if c[name].Default() == byDefault && !slices.ContainsFunc(all, func(a Answer) bool { return a.Name == answer.Name }) {
					all = append(all, answer)
				}
			}
		}
	}
	return all
}

// Given reports whether a hook that ended with this exit code and output gave the answer.
func (a Answer) Given(exitCode int, stdout string) bool {
	if a.Field == "" || exitCode != 0 {
		return a.Exit != 0 && a.Exit == exitCode
	}
	return a.Value(stdout) != ""
}

// Value is the JSON of the answer's field in a hook's output, and empty if the output does not give this answer.
func (a Answer) Value(stdout string) string {
	// Try each line as well as the whole output, since a hook may log before it answers.
	for _, document := range append(strings.Split(stdout, "\n"), stdout) {
		value := gjson.Get(document, a.Field)
		if gjson.Valid(document) && (a.Rewrites && value.IsObject() || slices.Contains(a.Words, strings.ToLower(value.String()))) {
			return value.Raw
		}
	}
	return ""
}
