package progress

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
)

// Display returns a function that shows events: on a terminal as one line a subject, which it keeps up to date,
// and elsewhere as one plain line an event.
func Display(out *os.File) func(Event) {
	started := time.Now()
	var latest []Event
	drawn := 0
	return func(event Event) {
		width, height, err := term.GetSize(int(out.Fd()))
		if err != nil || width < 20 || height < 4 || os.Getenv("TERM") == "dumb" {
			_, _ = fmt.Fprintf(out, "[%5.1fs] %s: %s\n", event.At.Sub(started).Seconds(), event.Subject, event.Text)
			return
		}
		if i := slices.IndexFunc(latest, func(e Event) bool { return e.Subject == event.Subject }); i >= 0 {
			latest[i] = event
		} else {
			latest = append(latest, event)
		}
		// The cursor cannot move above the top of the screen, so the subject that has gone longest without an event loses
		// its line.
		for len(latest) > height-2 {
			oldest := slices.MinFunc(latest, func(a, b Event) int { return a.At.Compare(b.At) })
			latest = slices.DeleteFunc(latest, func(e Event) bool { return e == oldest })
		}
		var screen strings.Builder
		if drawn > 0 {
			fmt.Fprintf(&screen, "\r\x1b[%dA\x1b[J", drawn)
		}
		for _, e := range latest {
			fmt.Fprintf(&screen, "%.*s\n", width-1, fmt.Sprintf("%-22s %s", e.Subject, e.Text))
		}
		drawn = len(latest)
		_, _ = fmt.Fprint(out, screen.String())
	}
}
