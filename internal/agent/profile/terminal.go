package profile

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Terminal says how to operate a CLI's interactive interface. Its patterns are regular expressions for the text on the screen, in
// which ^ and $ match at each line.
type Terminal struct {
	// Ready matches the screen while the CLI waits for a message. It does not count while Busy matches too.
	Ready string `json:"ready,omitempty"`
	Busy  string `json:"busy,omitempty"`
	// Dialogs are the questions that the interface may ask, by name.
	Dialogs map[string]Dialog `json:"dialogs,omitempty"`
	// Type are lines that the user enters before the first message. One that renders empty is left out. If any is left,
	// the first message is typed after them, and .Prompt is empty.
	Type []string `json:"type,omitempty"`
}

// Dialog is a question on the screen, and its answer.
type Dialog struct {
	// Screen matches for as long as the dialog is open, and no longer.
	Screen string `json:"screen"`
	// Keys are pressed one after another. Each is enter, esc, tab, up, down, left, right, or text to type.
	// One that renders empty is left out.
	Keys []string `json:"keys"`
	// Approval marks a dialog that asks whether a tool call may run. Its Keys must decline.
	Approval bool `json:"approval,omitempty"`
}

// Interactive reports whether the launch starts the CLI's interactive interface.
func (l Launch) Interactive() bool { return l.Terminal.Ready != "" }

// RenderTerminal fills the templates of the lines and the keys.
func (l Launch) RenderTerminal(values Values) (Terminal, error) {
	values.numbering = l.Install.Numbering()
	var failure error
	fill := func(texts []string) (filled []string) {
		for _, text := range texts {
			out, err := Render(text, values)
			if failure = errors.Join(failure, err); out != "" {
				filled = append(filled, out)
			}
		}
		return filled
	}
	t := l.Terminal
	t.Type, t.Dialogs = fill(t.Type), map[string]Dialog{}
	for name, dialog := range l.Terminal.Dialogs {
		dialog.Keys = fill(dialog.Keys)
		t.Dialogs[name] = dialog
	}
	return t, failure
}

// checkTerminal returns the key of the first mistake, if there is one.
func (l Launch) checkTerminal() (string, error) {
	t := l.Terminal
	if !l.Interactive() && (t.Busy != "" || len(t.Dialogs)+len(t.Type) > 0) {
		return "terminal", errors.New("give ready, a pattern for the screen on which the CLI takes a message")
	}
	patterns := map[string]string{"terminal.ready": t.Ready, "terminal.busy": t.Busy}
	for _, name := range slices.Sorted(maps.Keys(t.Dialogs)) {
		dialog, key := t.Dialogs[name], "terminal.dialogs."+name
		if strings.TrimSpace(dialog.Screen) == "" || len(dialog.Keys) == 0 {
			return key, errors.New("give screen, a pattern for the dialog, and the keys that answer it")
		}
		patterns[key+".screen"] = dialog.Screen
	}
	for _, key := range slices.Sorted(maps.Keys(patterns)) {
		if _, err := regexp.Compile(patterns[key]); err != nil {
			return key, err
		}
	}
	if _, err := l.RenderTerminal(Values{Vars: l.Vars}); err != nil {
		return "terminal", fmt.Errorf("a template in type or keys: %w", err)
	}
	return "", nil
}
