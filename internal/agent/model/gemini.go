package model

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// gemini is Google's generateContent API.
type gemini struct{}

func (gemini) parse(body gjson.Result, path string) request {
	r := request{stream: strings.HasSuffix(path, ":streamGenerateContent"), results: map[string]string{}}
	for _, name := range body.Get("tools.#.functionDeclarations.#.name|@flatten").Array() {
		r.tools = append(r.tools, name.String())
	}
	answered := false
	for _, content := range body.Get("contents").Array() {
		if answered = answered || content.Get("role").String() == "model"; !answered {
			r.opening += text(content.Get("parts"))
		}
		// IDs are optional in this API, where results come in the order of the calls.
		for _, part := range content.Get("parts").Array() {
			if c := part.Get("functionCall"); c.Exists() {
				id := cmp.Or(c.Get("id").String(), fmt.Sprint("position", len(r.calls)))
				r.calls = append(r.calls, Call{ID: id, Name: c.Get("name").String(), Args: c.Get("args").Raw})
			}
			if response := part.Get("functionResponse"); response.Exists() && len(r.results) < len(r.calls) {
				id := r.calls[len(r.results)].ID
				if !strings.HasPrefix(id, "position") {
					id = cmp.Or(response.Get("id").String(), id)
				}
				r.results[id] = cmp.Or(response.Get("response.output").Str, response.Get("response.error").Str, response.Get("response").Raw)
			}
		}
	}
	return r
}

func (gemini) write(w http.ResponseWriter, r reply) {
	var parts []string
	for _, c := range r.calls {
		parts = append(parts, fmt.Sprintf(`{"functionCall":{"id":%s,"name":%s,"args":%s}}`, quote(c.ID), quote(c.Name), compact(c.Args)))
	}
	if len(parts) == 0 {
		parts = []string{`{"text":` + r.text() + `}`}
	}
	document := `{"candidates":[{"index":0,"finishReason":"STOP","content":{"role":"model","parts":[` + strings.Join(parts, ",") +
		r.usage(`]}}],"usageMetadata":{"promptTokenCount":INPUT,"candidatesTokenCount":1,"totalTokenCount":TOTAL}}`)
	if r.stream {
		writeEvents(w, document)
	} else {
		writeJSON(w, document)
	}
}
