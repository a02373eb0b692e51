package launch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/sandbox"
)

// helper is a Node script in the sandbox that answers each line of JSON with one.
type helper[Request, Answer any] struct {
	requests *io.PipeWriter
	answers  *json.Decoder
	ended    chan struct{}
}

func startHelper[Request, Answer any](ctx context.Context, box *sandbox.Container, argv ...string) *helper[Request, Answer] {
	stdin, requests := io.Pipe()
	answers, stdout := io.Pipe()
	h := &helper[Request, Answer]{requests, json.NewDecoder(answers), make(chan struct{})}
	go func() {
		defer close(h.ended)
		var stderr bytes.Buffer
		_, err := box.Exec(ctx, sandbox.Exec{Argv: append([]string{"node", "--no-warnings"}, argv...), Dir: "/", Stdin: stdin, Stdout: stdout, Stderr: &stderr})
		err = cmp.Or(err, fmt.Errorf("it ended early: %s", cmp.Or(excerpt.Line(thrown.FindString(stderr.String())), excerpt.Tail(stderr.String(), 8))))
		stdin.CloseWithError(err)
		stdout.CloseWithError(err)
	}()
	return h
}

func (h *helper[Request, Answer]) ask(request Request) (answer Answer, err error) {
	err = cmp.Or(json.NewEncoder(h.requests).Encode(request), h.answers.Decode(&answer))
	return answer, err
}

func (h *helper[Request, Answer]) stop() {
	_ = h.requests.Close()
	<-h.ended
}

// thrown matches the message of an uncaught error, which Node prints above its stack and its fields.
var thrown = regexp.MustCompile(`(?m)^\w*Error\b.*`)
