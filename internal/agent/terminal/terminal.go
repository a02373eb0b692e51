// Package terminal works a CLI's interactive interface as its user would. It draws the CLI's output on an emulated
// screen, answers the dialogs that the profile describes, declines each request for approval, and types messages.
package terminal

import (
	"context"
	"io"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// goOn is typed when declining a call has ended the agent's turn.
const goOn = "Go on."

// pace holds the waits of a User.
type pace struct {
	// look is the time between two looks at the screen.
	look time.Duration
	// settle is the wait before each key. An interface draws a dialog before it listens for the answer, and takes an
	// Enter that comes straight after text for a part of a paste.
	settle time.Duration
	// patience is how long a key may go without an effect before it counts as lost, and is pressed again.
	patience time.Duration
}

// Decline is a request for approval that was on the screen, and closed when it was declined.
type Decline struct {
	// Turn is the scripted model's turn in which the dialog was open.
	Turn   int    `json:"turn"`
	Screen string `json:"screen"`
}

// Options describe a User.
type Options struct {
	// Terminal has its templates filled.
	Terminal profile.Terminal
	// Turn gives the number of the scripted model's latest turn.
	Turn func() int
	// Event is told of each thing that the user does, and Changed of each change on the screen.
	Event   func(what string)
	Changed func()
}

// User sits at the terminal of one start of a CLI. The caller closes it.
type User struct {
	options     Options
	pace        pace
	screen      *screen
	ready, busy *regexp.Regexp
	dialogs     []dialog
	// acting is held while the user declines a call or types a line.
	acting sync.Mutex

	mu       sync.Mutex
	declines []Decline
}

type dialog struct {
	profile.Dialog
	name    string
	pattern *regexp.Regexp
}

// NewUser opens a terminal. The patterns were checked with the profile.
func NewUser(options Options) *User {
	compile := func(pattern string) *regexp.Regexp { return regexp.MustCompile("(?m)" + pattern) }
	t := options.Terminal
	u := &User{
		options: options, screen: newScreen(), ready: compile(t.Ready),
		pace: pace{look: 50 * time.Millisecond, settle: 300 * time.Millisecond, patience: 8 * time.Second},
	}
	if t.Busy != "" {
		u.busy = compile(t.Busy)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Dialogs)) {
		u.dialogs = append(u.dialogs, dialog{t.Dialogs[name], name, compile(t.Dialogs[name].Screen)})
	}
	return u
}

// Terminal takes the CLI's output, and gives its input.
func (u *User) Terminal() io.ReadWriter { return u.screen }

// Screen is the text that the terminal shows.
func (u *User) Screen() string { return u.screen.text() }

// Close ends the CLI's input.
func (u *User) Close() { u.screen.close() }

// Declines lists the requests for approval so far. It is never nil.
func (u *User) Declines() []Decline {
	u.mu.Lock()
	defer u.mu.Unlock()
	return append([]Decline{}, u.declines...)
}

// Wait returns once the user is neither declining a call nor typing. The model waits so before each turn. Otherwise
// a dialog that is still being erased could count for the next call, and the Enter after a line could approve that call.
func (u *User) Wait() {
	u.acting.Lock()
	defer u.acting.Unlock()
}

// Work answers dialogs and types the profile's lines, until ctx ends.
func (u *User) Work(ctx context.Context) {
	lines := u.options.Terminal.Type
	// declinedIn is the turn of the last declined call, until the agent goes on.
	declinedIn := 0
	shown, since := "", time.Now()
	for sleep(ctx, u.pace.look) {
		if text := u.Screen(); text != shown {
			shown, since = text, time.Now()
			u.options.Changed()
		}
		open, asking := u.dialogOn(shown)
		idle := u.ready.MatchString(shown) && (u.busy == nil || !u.busy.MatchString(shown)) && time.Since(since) >= u.pace.settle
		switch {
		case asking && open.Approval:
			declinedIn = u.decline(ctx, open)
		case asking:
			if _, answered := u.answer(ctx, open); answered {
				u.options.Event("answered the dialog " + open.name)
			}
		case idle && len(lines) > 0:
			if u.enter(ctx, lines[0], u.options.Turn()) {
				lines = lines[1:]
			}
		case idle && declinedIn > 0:
			if u.enter(ctx, goOn, declinedIn) || u.options.Turn() != declinedIn {
				declinedIn = 0
			}
		// A key that was meant for a dialog can come late, and cancel the turn after it.
		case idle && len(u.Declines()) > 0 && time.Since(since) >= u.pace.patience:
			u.enter(ctx, goOn, u.options.Turn())
		}
	}
}

func (u *User) dialogOn(screen string) (dialog, bool) {
	for _, d := range u.dialogs {
		if d.pattern.MatchString(screen) {
			return d, true
		}
	}
	return dialog{}, false
}

// answer presses a dialog's keys until it closes, and returns the screen with the dialog.
// It reports false if the dialog closed by itself, or never.
func (u *User) answer(ctx context.Context, d dialog) (shown string, answered bool) {
	closed := func(screen string) bool { return !d.pattern.MatchString(screen) }
	for ctx.Err() == nil {
		for _, key := range d.Keys {
			sleep(ctx, u.pace.settle)
			screen := u.Screen()
			if closed(screen) {
				return shown, shown != ""
			}
			if shown == "" {
				shown = screen
			}
			u.screen.press(key)
		}
		if u.await(ctx, closed) {
			return shown, shown != ""
		}
	}
	return "", false
}

// decline answers a request for approval. It returns the turn in which that was made, or 0 if it was not declined.
func (u *User) decline(ctx context.Context, d dialog) int {
	u.acting.Lock()
	defer u.acting.Unlock()
	turn := u.options.Turn()
	shown, answered := u.answer(ctx, d)
	if !answered {
		return 0
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.declines = append(u.declines, Decline{Turn: turn, Screen: shown})
	u.options.Event("declined the dialog " + d.name)
	return turn
}

// enter types a line and submits it, unless the model has gone on from this turn. It reports whether it did.
func (u *User) enter(ctx context.Context, line string, turn int) bool {
	if !u.typeLine(ctx, line, turn) {
		return false
	}
	u.options.Event("typed " + line)
	return true
}

func (u *User) typeLine(ctx context.Context, line string, turn int) bool {
	u.acting.Lock()
	defer u.acting.Unlock()
	if u.options.Turn() != turn {
		return false
	}
	// The first character goes by itself, since an interface may switch modes on a typed ! or /.
	runes := []rune(line)
	if !u.changes(ctx, func() { u.screen.press(string(runes[0])) }) {
		return false
	}
	if len(runes) > 1 {
		u.changes(ctx, func() { u.screen.paste(string(runes[1:])) })
	}
	for sleep(ctx, u.pace.settle) {
		// Enter would accept a dialog.
		if _, asking := u.dialogOn(u.Screen()); asking {
			return false
		}
		if u.changes(ctx, func() { u.screen.press("enter") }) {
			return true
		}
	}
	return false
}

// changes does something, and reports whether the screen then changes.
func (u *User) changes(ctx context.Context, do func()) bool {
	before := u.Screen()
	do()
	return u.await(ctx, func(screen string) bool { return screen != before })
}

// await reports whether the screen comes to meet a condition before the user's patience runs out.
func (u *User) await(ctx context.Context, met func(screen string) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, u.pace.patience)
	defer cancel()
	for sleep(ctx, u.pace.look) {
		if met(u.Screen()) {
			return true
		}
	}
	return false
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
