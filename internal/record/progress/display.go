package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
)

// Display returns a function that shows events: on a terminal as one line a subject, which it keeps up to date,
// and elsewhere as plain lines.
func Display(out *os.File) func(Event) {
	plain, live := &lines{out: out, started: time.Now(), printed: time.Now()}, &screen{out: out, started: time.Now()}
	return func(event Event) {
		if width, height, err := term.GetSize(int(out.Fd())); err != nil || width < 20 || height < 4 || os.Getenv("TERM") == "dumb" {
			plain.show(event)
		} else {
			live.show(event, width, height)
		}
	}
}

const (
	// countLineEvery is the least time between a line and a count of tries, and longestSilence the most between two lines.
	countLineEvery = 10 * time.Second
	longestSilence = 30 * time.Second
)

// lines shows events in a log or a pipe.
type lines struct {
	out              io.Writer
	started, printed time.Time
	last             Event
}

func (l *lines) show(event Event) {
	quiet, text := event.At.Sub(l.printed), event.Subject+": "+event.Text
	if event.Subject != "" {
		l.last = event
	}
	switch {
	case event.Subject == "" && quiet < longestSilence, event.Total > 0 && quiet < countLineEvery:
		return
	case event.Subject == "" && l.last.Subject == "":
		text = "waiting for a worker"
	case event.Subject == "":
		text = "still at work; the last step was " + l.last.Subject + ": " + l.last.Text
	}
	l.printed = event.At
	_, _ = fmt.Fprintf(l.out, "[%5.1fs] %s\n", event.At.Sub(l.started).Seconds(), text)
}

// clockAfter is the time from which a terminal shows how long the run has taken.
const clockAfter = 5 * time.Second

// screen shows events on a terminal.
type screen struct {
	out     io.Writer
	started time.Time
	latest  []Event
	// drawn is the text that the next one replaces.
	drawn string
}

func (s *screen) show(event Event, width, height int) {
	line := func(subject, text string) string {
		return fmt.Sprintf("%.*s\n", width-1, fmt.Sprintf("%-22s %s", subject, text))
	}
	kept := ""
	switch i := slices.IndexFunc(s.latest, func(e Event) bool { return e.Subject == event.Subject }); {
	case event.Subject == "":
	case event.Result:
		kept = line(event.Subject, event.Text)
	case i >= 0:
		s.latest[i] = event
	default:
		s.latest = append(s.latest, event)
	}
	// The cursor cannot move above the top of the screen, so the subject that has gone longest without an event loses its line.
	for len(s.latest) > height-3 {
		oldest := slices.MinFunc(s.latest, func(a, b Event) int { return a.At.Compare(b.At) })
		s.latest = slices.DeleteFunc(s.latest, func(e Event) bool { return e == oldest })
	}
	var text strings.Builder
	for _, e := range s.latest {
		text.WriteString(line(e.Subject, bar(e.Done, e.Total)+e.Text))
	}
	if taken := event.At.Sub(s.started); taken >= clockAfter {
		text.WriteString(line("time", taken.Round(time.Second).String()))
	}
	if kept == "" && text.String() == s.drawn {
		return
	}
	erase := ""
	if s.drawn != "" {
		erase = fmt.Sprintf("\r\x1b[%dA\x1b[J", strings.Count(s.drawn, "\n"))
	}
	s.drawn = text.String()
	_, _ = io.WriteString(s.out, erase+kept+s.drawn)
}

func bar(done, total int) string {
	const width = 20
	if total == 0 {
		return ""
	}
	full := min(max(done*width/total, 0), width)
	return strings.Repeat("█", full) + strings.Repeat("░", width-full) + " "
}
