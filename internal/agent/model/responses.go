package model

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// responses is the OpenAI Responses API.
type responses struct{}

func (responses) parse(body gjson.Result, _ string) request {
	r := request{stream: body.Get("stream").Bool(), tools: responsesTools(body.Get("tools")), results: map[string]string{}}
	answered := false
	for _, item := range body.Get("input").Array() {
		id := item.Get("call_id").String()
		switch kind := item.Get("type").String(); kind {
		case "additional_tools":
			r.tools = append(r.tools, responsesTools(item.Get("tools"))...)
		case "function_call", "custom_tool_call":
			answered = true
			r.calls = append(r.calls, Call{
				ID: id, Name: item.Get("name").String(), Namespace: item.Get("namespace").String(),
				Args: item.Get("arguments").String() + item.Get("input").String(), Freeform: kind == "custom_tool_call",
			})
		case "function_call_output", "custom_tool_call_output":
			r.results[id] = text(item.Get("output"))
		default:
			role := item.Get("role").String()
			if answered = answered || role == "assistant"; !answered && (role == "user" || role == "") {
				r.opening += item.Str + text(item.Get("content")) + item.Get("content.#.encrypted_content").Raw
			}
		}
	}
	// A request for an answer in a JSON schema is not a turn of the agent, even if it offers tools. codex asks for a title that
	// way.
	if body.Get("text.format.type").String() == "json_schema" {
		r.tools = nil
	}
	return r
}

// responsesTools names a tool inside a namespace as namespace.name.
func responsesTools(tools gjson.Result) []string {
	var names []string
	for _, tool := range tools.Array() {
		name := cmp.Or(tool.Get("name").String(), tool.Get("type").String())
		inner := tool.Get("tools.#.name").Array()
		if len(inner) == 0 {
			names = append(names, name)
		}
		for _, member := range inner {
			names = append(names, name+"."+member.String())
		}
	}
	return names
}

func (responses) write(w http.ResponseWriter, r reply) {
	var items []string
	for _, c := range r.calls {
		head := fmt.Sprintf(`"id":%s,"call_id":%s,"status":"completed","name":%s`, quote("fc_"+c.ID), quote(c.ID), quote(c.Name))
		if c.Namespace != "" {
			head += `,"namespace":` + quote(c.Namespace)
		}
		if c.Freeform {
			items = append(items, fmt.Sprintf(`{"type":"custom_tool_call",%s,"input":%s}`, head, quote(c.Args)))
		} else {
			items = append(items, fmt.Sprintf(`{"type":"function_call",%s,"arguments":%s}`, head, quote(c.Args)))
		}
	}
	if len(items) == 0 {
		items = []string{`{"type":"message","id":"msg_` + r.id + `","status":"completed","role":"assistant",` +
			`"content":[{"type":"output_text","text":` + r.text() + `,"annotations":[]}]}`}
	}
	whole := `{"id":"resp_` + r.id + `","object":"response","status":"completed","model":"canary","output":[` + strings.Join(items, ",") +
		r.usage(`],"usage":{"input_tokens":INPUT,"output_tokens":1,"total_tokens":TOTAL}}`)
	if !r.stream {
		writeJSON(w, whole)
		return
	}
	events := []string{`{"type":"response.created","response":{"id":"resp_` + r.id + `"}}`}
	for i, item := range items {
		events = append(events, fmt.Sprintf(`{"type":"response.output_item.done","output_index":%d,"item":%s}`, i, item))
	}
	writeEvents(w, append(events, `{"type":"response.completed","response":`+whole+`}`)...)
}
