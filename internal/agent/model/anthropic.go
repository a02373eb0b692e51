package model

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// anthropic is the Anthropic Messages API.
type anthropic struct{}

func (anthropic) parse(body gjson.Result, _ string) request {
	r := request{stream: body.Get("stream").Bool(), results: map[string]string{}}
	for _, name := range body.Get("tools.#.name").Array() {
		r.tools = append(r.tools, name.String())
	}
	answered := false
	for _, message := range body.Get("messages").Array() {
		role := message.Get("role").String()
		if answered = answered || role == "assistant"; !answered && role == "user" {
			r.opening += text(message.Get("content"))
		}
		for _, block := range message.Get("content").Array() {
			switch block.Get("type").String() {
			case "tool_use":
				r.calls = append(r.calls, Call{ID: block.Get("id").String(), Name: block.Get("name").String(), Args: block.Get("input").Raw})
			case "tool_result":
				r.results[block.Get("tool_use_id").String()] = text(block.Get("content"))
			}
		}
	}
	return r
}

func (anthropic) write(w http.ResponseWriter, r reply) {
	const toolUse = `{"type":"tool_use","id":%s,"name":%s,"input":%s}`
	message := `{"id":"msg_%s","type":"message","role":"assistant","model":"canary","content":[%s],"stop_reason":%s,` +
		r.usage(`"stop_sequence":null,"usage":{"input_tokens":INPUT,"output_tokens":1}}`)
	type block struct{ whole, start, delta string }
	stop := `"end_turn"`
	blocks := []block{{`{"type":"text","text":` + r.text() + `}`, `{"type":"text","text":""}`, `{"type":"text_delta","text":` + r.text() + `}`}}
	if len(r.calls) > 0 {
		stop, blocks = `"tool_use"`, nil
	}
	for _, c := range r.calls {
		blocks = append(blocks, block{
			fmt.Sprintf(toolUse, quote(c.ID), quote(c.Name), c.Args),
			fmt.Sprintf(toolUse, quote(c.ID), quote(c.Name), "{}"),
			fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(c.Args)),
		})
	}
	var wholes []string
	events := []string{`{"type":"message_start","message":` + fmt.Sprintf(message, r.id, "", "null") + `}`}
	for i, b := range blocks {
		wholes = append(wholes, b.whole)
		events = append(events,
			fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, b.start),
			fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, i, b.delta),
			fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, i))
	}
	if !r.stream {
		writeJSON(w, fmt.Sprintf(message, r.id, strings.Join(wholes, ","), stop))
		return
	}
	writeEvents(w, append(events,
		`{"type":"message_delta","delta":{"stop_reason":`+stop+`,"stop_sequence":null},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`)...)
}
