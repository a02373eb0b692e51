package progress

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var start = time.Unix(1e9, 0)

func at(seconds int, event Event) Event {
	event.At = start.Add(time.Duration(seconds) * time.Second)
	return event
}

func count(done int) Event {
	return Event{Subject: "claude", Text: countText(done, 300, time.Duration(done)*time.Second/10), Done: done, Total: 300}
}

func TestALogGetsALineNowAndThen(t *testing.T) {
	var out strings.Builder
	l := &lines{out: &out, started: start, printed: start}
	for _, event := range []Event{at(1, Event{Subject: "claude", Text: "probing"}), at(2, count(10)), at(12, count(100)), at(13, count(120)), at(20, Event{}), at(42, Event{})} {
		l.show(event)
	}
	assert.Equal(t, `[  1.0s] claude: probing
[ 12.0s] claude: 100 of 300 tries, about 20s left
[ 42.0s] still at work; the last step was claude: 120 of 300 tries, about 18s left
`, out.String())
}

func TestATerminalGetsABarAndKeepsResults(t *testing.T) {
	var out strings.Builder
	s := &screen{out: &out, started: start}
	s.show(at(6, count(150)), 100, 40)
	const drawn = "claude                 ██████████░░░░░░░░░░ 150 of 300 tries, about 15s left\ntime                   6s\n"
	assert.Equal(t, drawn, out.String())
	out.Reset()
	s.show(at(6, Event{}), 100, 40)
	assert.Empty(t, out.String())
	s.show(at(6, Event{Subject: "claude", Text: "FAIL push", Result: true}), 100, 40)
	assert.Equal(t, "\r\x1b[2A\x1b[Jclaude                 FAIL push\n"+drawn, out.String())
}
