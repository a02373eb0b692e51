package evidence

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

// TimelineFile gets each event as it happens, so that it outlives a worker that is killed.
const TimelineFile = "timeline.jsonl"

const maxEvents = 5000

// Event is one moment of a launch.
type Event struct {
	At   time.Time `json:"at"`
	What string    `json:"what"`
}

// Timeline collects a launch's events. It is safe for concurrent use.
type Timeline struct {
	path   string
	mu     sync.Mutex
	events []Event
	alive  time.Time
}

// NewTimeline starts a timeline in a folder that exists.
func NewTimeline(folder string) *Timeline {
	return &Timeline{path: filepath.Join(folder, TimelineFile), alive: time.Now()}
}

// Add records an event.
func (t *Timeline) Add(what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.alive = time.Now()
	if len(t.events) == maxEvents {
		return
	}
	event := Event{At: t.alive.UTC(), What: excerpt.Line(what)}
	t.events = append(t.events, event)
	// The launch's record holds the events too, and reports a folder that cannot be written.
	if file, err := os.OpenFile(t.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_ = json.NewEncoder(file).Encode(event)
		_ = file.Close()
	}
}

// Insert puts events that are known only afterwards in their places.
func (t *Timeline) Insert(events ...Event) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.events = append(t.events, events...)
	slices.SortStableFunc(t.events, func(a, b Event) int { return a.At.Compare(b.At) })
	var lines bytes.Buffer
	for _, event := range t.events {
		if err := json.NewEncoder(&lines).Encode(event); err != nil {
			return err
		}
	}
	return os.WriteFile(t.path, lines.Bytes(), 0o600)
}

// Write counts output as a sign of life, and keeps none of it.
func (t *Timeline) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.alive = time.Now()
	return len(p), nil
}

// Quiet is how long it has been since the last event or output.
func (t *Timeline) Quiet() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.alive)
}

// Events is a copy of the events so far.
func (t *Timeline) Events() []Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.events)
}
