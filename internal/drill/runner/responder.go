package runner

import (
	"io"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

const (
	// A prompt is looked for in this much of the latest output.
	screenBytes = 32 << 10
	// Some programs throw away what is typed before they have set up the terminal.
	replyDelay = 50 * time.Millisecond
)

// responder answers a program's prompts in turn. The terminal's output is written to it, and the replies are read from it.
type responder struct {
	answers []drill.Answer
	values  drill.Values
	screen  string
	given   int
	replies chan string
	unread  string
}

func newResponder(answers []drill.Answer, values drill.Values) *responder {
	return &responder{answers: answers, values: values, replies: make(chan string, len(answers))}
}

func (t *responder) Write(p []byte) (int, error) {
	if t.given == len(t.answers) {
		return len(p), nil
	}
	answer := t.answers[t.given]
	t.screen = t.screen[max(0, len(t.screen)-screenBytes):] + string(p)
	if strings.Contains(excerpt.Plain(t.screen), strings.TrimSpace(t.values.Expand(answer.Prompt))) {
		t.replies <- t.values.Expand(answer.Reply) + "\r"
		t.screen = ""
		t.given++
	}
	return len(p), nil
}

func (t *responder) Read(p []byte) (int, error) {
	if t.unread == "" {
		var open bool
		if t.unread, open = <-t.replies; !open {
			return 0, io.EOF
		}
		time.Sleep(replyDelay)
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

// finish returns the number of prompts that showed. Nothing may be written after it.
func (t *responder) finish() int {
	close(t.replies)
	return t.given
}
