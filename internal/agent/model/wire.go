// Package model is the fake LLM server that a CLI talks to. It speaks four APIs ("wire formats"), answers with scripted tool calls
// or forwards to a real model, and records the calls and their results.
package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Call is a tool call by the model.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	// Args is a JSON object, or free text if Freeform is set.
	Args     string `json:"args"`
	Freeform bool   `json:"freeform,omitempty"`
}

// request is a completion request, parsed from any wire format.
type request struct {
	stream bool
	tools  []string
	// opening is the user's text before the model's first turn.
	opening string
	// later is the user's text between the model's first turn and its first call. The prompt is here if the CLI opens the
	// conversation with a made-up greeting.
	later string
	calls []Call
	// results are by call ID.
	results map[string]string
}

// reply is a turn of the model: calls, or else a text.
type reply struct {
	id     string
	calls  []Call
	stream bool
	// summary, if set, is sent in place of finalText. tokens is the input token count to report, by default 1.
	summary string
	tokens  int
}

// text is what the model says in a turn without calls, as a JSON string.
func (r reply) text() string { return quote(cmp.Or(r.summary, finalText)) }

// usage replaces INPUT and TOTAL in a template with the reply's token counts. The output is always one token.
func (r reply) usage(template string) string {
	return strings.NewReplacer("INPUT", strconv.Itoa(max(r.tokens, 1)), "TOTAL", strconv.Itoa(max(r.tokens, 1)+1)).Replace(template)
}

type wire interface {
	parse(body gjson.Result, path string) request
	write(w http.ResponseWriter, r reply)
}

// wireFor picks the wire format by the request's path. It returns nil for anything but a completion request.
func wireFor(r *http.Request) wire {
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost:
		return nil
	case strings.HasSuffix(path, "/messages"):
		return anthropic{}
	case strings.HasSuffix(path, "/chat/completions"):
		return chat{}
	case strings.HasSuffix(path, "/responses"):
		return responses{}
	case strings.HasSuffix(path, ":streamGenerateContent"), strings.HasSuffix(path, ":generateContent"):
		return gemini{}
	}
	return nil
}

// text flattens content that is a string, or parts that have text.
func text(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var parts []string
	for _, part := range content.Get("#.text").Array() {
		parts = append(parts, part.String())
	}
	return strings.Join(parts, "\n")
}

// texts lists every string in a JSON document.
func texts(document gjson.Result) (all []string) {
	if document.Type != gjson.JSON {
		return []string{document.Str}
	}
	document.ForEach(func(_, value gjson.Result) bool {
		all = append(all, texts(value)...)
		return true
	})
	return all
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// writeJSON sends one document. Like writeEvents it ignores write errors, which mean that the client has gone.

func writeJSON(w http.ResponseWriter, document string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprint(w, document)
}

// writeEvents sends server-sent events, each named by its "type" if it has one.
func writeEvents(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	var out strings.Builder
	for _, event := range events {
		if name := gjson.Get(event, "type"); name.Exists() {
			fmt.Fprintf(&out, "event: %s\n", name)
		}
		fmt.Fprintf(&out, "data: %s\n\n", event)
	}
	_, _ = fmt.Fprint(w, out.String())
}

// compact puts JSON on one line, as an event needs it.
func compact(document string) string { return gjson.Get(document, "@ugly").Raw }

// finalText is what the model says when it has no call to make.
const finalText = "Done."
