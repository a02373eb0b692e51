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
	thinking = 50 * time.Millisecond
)

// typist watches a terminal as its writer, and answers each prompt in turn as its reader.
type typist struct {
	answers []drill.Answer
	values  drill.Values
	screen  string
	given   int
	replies chan string
	unread  string
}

func newTypist(answers []drill.Answer, values drill.Values) *typist {
	return &typist{answers: answers, values: values, replies: make(chan string, len(answers))}
}

func (t *typist) Write(p []byte) (int, error) {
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

func (t *typist) Read(p []byte) (int, error) {
	if t.unread == "" {
		var open bool
		if t.unread, open = <-t.replies; !open {
			return 0, io.EOF
		}
		time.Sleep(thinking)
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

// finish returns the number of prompts that showed. Nothing may be written after it.
func (t *typist) finish() int {
	close(t.replies)
	return t.given
}
