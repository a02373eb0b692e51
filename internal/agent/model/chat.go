package model

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// chat is the OpenAI Chat Completions API.
type chat struct{}

func (chat) parse(body gjson.Result, _ string) request {
	r := request{stream: body.Get("stream").Bool(), results: map[string]string{}}
	for _, name := range body.Get("tools.#.function.name").Array() {
		r.tools = append(r.tools, name.String())
	}
	answered := false
	for _, message := range body.Get("messages").Array() {
		switch message.Get("role").String() {
		case "user":
			if !answered {
				r.opening += text(message.Get("content"))
			} else if len(r.calls) == 0 {
				r.later += text(message.Get("content"))
			}
		case "assistant":
			answered = true
			for _, c := range message.Get("tool_calls").Array() {
				r.calls = append(r.calls, Call{ID: c.Get("id").String(), Name: c.Get("function.name").String(), Args: c.Get("function.arguments").String()})
			}
		case "tool":
			r.results[message.Get("tool_call_id").String()] = text(message.Get("content"))
		}
	}
	return r
}

func (chat) write(w http.ResponseWriter, r reply) {
	const completion = `{"id":"chatcmpl-%s","object":"%s","created":1,"model":"canary","choices":[{"index":0,"%s":%s,"finish_reason":%s}]%s}`
	usage := r.usage(`,"usage":{"prompt_tokens":INPUT,"completion_tokens":1,"total_tokens":TOTAL}`)
	message, finish := `{"role":"assistant","content":`+r.text()+`}`, `"stop"`
	if len(r.calls) > 0 {
		var calls []string
		for i, c := range r.calls {
			calls = append(calls, fmt.Sprintf(`{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}`,
				i, quote(c.ID), quote(c.Name), quote(c.Args)))
		}
		message, finish = `{"role":"assistant","content":null,"tool_calls":[`+strings.Join(calls, ",")+`]}`, `"tool_calls"`
	}
	if !r.stream {
		writeJSON(w, fmt.Sprintf(completion, r.id, "chat.completion", "message", message, finish, usage))
		return
	}
	writeEvents(w,
		fmt.Sprintf(completion, r.id, "chat.completion.chunk", "delta", message, "null", ""),
		fmt.Sprintf(completion, r.id, "chat.completion.chunk", "delta", "{}", finish, usage),
		"[DONE]")
}
