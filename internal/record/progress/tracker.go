package progress

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

const (
	// NoLimit is the limit of a stage that waits for something else, such as a free launch slot.
	NoLimit time.Duration = math.MaxInt64
	// A stage's limit is usually its own timeout. It gets this much longer to act on that timeout before it counts as stuck.
	grace = 30 * time.Second
)

// Status is how far one step of a run has come. It is the content of the step's heartbeats.
type Status struct {
	// Doing is the innermost stage that is open, and Since the last time that any stage began or ended.
	Doing string    `json:"doing,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// Finished names the pieces of work that a retry of the step skips.
	Finished []string `json:"finished,omitempty"`
}

// Tracker follows the stages of one step. Code reports to it through a context, with Begin and Finish.
type Tracker struct {
	mu       sync.Mutex
	open     []*stage
	changed  time.Time
	finished []string
}

type stage struct {
	what  string
	limit time.Duration
}

type trackerKey struct{}

// Track returns a context that reports to a new tracker. Finished is what earlier tries of the step finished.
func Track(ctx context.Context, finished []string) (context.Context, *Tracker) {
	t := &Tracker{changed: time.Now(), finished: slices.Clone(finished)}
	return context.WithValue(ctx, trackerKey{}, t), t
}

// trackerOf returns a tracker that nobody reads if the context has none.
func trackerOf(ctx context.Context) *Tracker {
	if t, ok := ctx.Value(trackerKey{}).(*Tracker); ok {
		return t
	}
	return &Tracker{}
}

func (t *Tracker) change(apply func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	apply()
	t.changed = time.Now()
}

// Begin opens a stage, which may go for limit without another stage beginning or ending. Stages may nest and overlap.
func Begin(ctx context.Context, what string, limit time.Duration) (end func()) {
	t, s := trackerOf(ctx), &stage{what: excerpt.Line(what), limit: limit}
	t.change(func() { t.open = append(t.open, s) })
	return func() {
		t.change(func() { t.open = slices.DeleteFunc(t.open, func(other *stage) bool { return other == s }) })
	}
}

// Finish records pieces of work whose results are safely stored.
func Finish(ctx context.Context, names ...string) {
	t := trackerOf(ctx)
	t.change(func() {
		t.finished = append(t.finished, names...)
		slices.Sort(t.finished)
		t.finished = slices.Compact(t.finished)
	})
}

// Finished reports whether this try of the step, or an earlier one, has finished a piece of work.
func Finished(ctx context.Context, name string) bool {
	return slices.Contains(trackerOf(ctx).Status().Finished, name)
}

// Status is the step's progress now.
func (t *Tracker) Status() Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	status := Status{Since: t.changed.UTC(), Finished: slices.Clone(t.finished)}
	if len(t.open) > 0 {
		status.Doing = t.open[len(t.open)-1].what
	}
	return status
}

// ErrStuck is wrapped by the error of Stuck.
var ErrStuck = errors.New("the step was stopped")

// Stuck returns an error once every open stage is past its limit. A step with no open stage has only its own timeout.
func (t *Tracker) Stuck() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	quiet := time.Since(t.changed)
	if len(t.open) == 0 || slices.ContainsFunc(t.open, func(s *stage) bool { return quiet-grace <= s.limit }) {
		return nil
	}
	return fmt.Errorf("%w: it made no progress for %s, at: %s", ErrStuck, quiet.Round(time.Second), t.open[len(t.open)-1].what)
}
