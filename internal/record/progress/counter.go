package progress

import (
	"fmt"
	"sync"
	"time"
)

// countEvery keeps the log short: a count is logged no more often, and not at all in a case that ends sooner.
const countEvery = time.Second

// Counter logs how many of a case's tries have been made. Several launches may use it at once.
type Counter struct {
	runDir, subject string

	mu              sync.Mutex
	started, logged time.Time
	done, total     int
}

// NewCounter returns a counter with no tries.
func NewCounter(runDir, subject string) *Counter {
	return &Counter{runDir: runDir, subject: subject, started: time.Now(), logged: time.Now()}
}

// Expect adds tries that are still to be made.
func (c *Counter) Expect(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += n
}

// Part returns a function that takes how many of some n tries have been made. A lower number than before changes nothing.
func (c *Counter) Part(n int) func(made int) {
	counted := 0
	return func(made int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		more := max(0, min(made, n)-counted)
		if counted, c.done = counted+more, c.done+more; more > 0 && time.Since(c.logged) >= countEvery {
			c.logged = time.Now()
			write(c.runDir, Event{Subject: c.subject, Text: countText(c.done, c.total, time.Since(c.started)), Done: c.done, Total: c.total})
		}
	}
}

// countText gives the time left once a tenth of the tries are made, since the first ones also wait for their CLI to start.
func countText(done, total int, taken time.Duration) string {
	text := fmt.Sprintf("%d of %d tries", done, total)
	if left := (taken * time.Duration(total-done) / time.Duration(done)).Round(time.Second); left > 0 && 10*done >= total {
		text += fmt.Sprintf(", about %s left", left)
	}
	return text
}
