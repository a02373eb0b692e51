package alarm

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

const (
	checkInterval = 2 * time.Second
	// temporalGrace is how long Temporal may be down before that is an outage. A restart takes much less.
	temporalGrace = 2 * time.Minute
	// An outage that returns within settleTime is the same outage. One that lasts is posted again after remindAfter.
	settleTime  = 5 * time.Minute
	remindAfter = 24 * time.Hour
	// retryAfter is the least wait after a post that failed.
	retryAfter = 10 * time.Second
)

// Watchdog posts an alert when `serve` cannot run workflows, because the disk is full or Temporal is down.
type Watchdog struct {
	work     workdir.Dir
	describe func(result.Run) message.Message
	// Project is the project that `serve` runs. Alerts name it.
	Project string

	mu sync.Mutex
	// alarms and pingTemporal are nil until the service has started.
	alarms       *Announcer
	pingTemporal func(context.Context) error
	// lastPing is when Temporal last answered. lastSeen and lastPosted are when an outage was last seen and posted. No post is
	// tried before nextTry.
	lastPing, lastSeen, lastPosted, nextTry time.Time
	// unposted names the channels that have refused the last post of an outage.
	unposted []string
}

// NewWatchdog returns a watchdog for a work dir. describe builds the message for FAILs whose run has not ended.
func NewWatchdog(work workdir.Dir, describe func(result.Run) message.Message) *Watchdog {
	return &Watchdog{work: work, describe: describe}
}

// Follow is called once the service has started. From then on the watchdog also pings Temporal, and posts the held FAILs in an
// outage.
func (w *Watchdog) Follow(alarms *Announcer, pingTemporal func(context.Context) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.alarms, w.pingTemporal, w.lastPing = alarms, pingTemporal, time.Now()
}

// Run checks the disk and Temporal until ctx ends.
func (w *Watchdog) Run(ctx context.Context) {
	for pause(ctx) {
		w.check(ctx)
	}
}

func pause(ctx context.Context) (goOn bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(checkInterval):
		return true
	}
}

func (w *Watchdog) check(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Check only the free space. An unwritable work dir fails each run with a message of its own, but a full disk can stop the
	// Temporal server, and then no run reports anything.
	outage := checkFreeSpace(w.work)
	if outage == nil && w.alarms != nil {
		w.alarms.saveAgain()
		outage = w.checkTemporal(ctx)
	} else {
		w.lastPing = time.Now()
	}
	if outage != nil {
		w.postOutage(ctx, outage)
	}
}

func (w *Watchdog) checkTemporal(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	err := w.pingTemporal(ctx)
	if err == nil {
		w.lastPing = time.Now()
	}
	if time.Since(w.lastPing) < temporalGrace {
		return nil
	}
	return err
}

// postOutage posts the outage unless that has been done, and any FAIL that is waiting for its run to end.
func (w *Watchdog) postOutage(ctx context.Context, outage error) {
	if time.Since(w.lastSeen) > settleTime {
		w.lastPosted = time.Time{}
	}
	if w.lastSeen = time.Now(); time.Now().Before(w.nextTry) || ctx.Err() != nil {
		return
	}
	channels := notify.Configured()
	if time.Since(w.lastPosted) > remindAfter {
		w.lastPosted, w.unposted = time.Now(), channels
	}
	var err error
	w.unposted, err = notify.Post(ctx, w.outageMessage(outage), w.unposted)
	// One channel's failure must not keep the FAILs from the others.
	reached := len(w.unposted) < len(channels)
	if reached && w.alarms != nil {
		err = cmp.Or(w.alarms.postEarly(ctx, outage, w.describe), err)
	}
	if err != nil {
		after, retryable := notify.Retry(err)
		// Wait an hour only if no channel works. Otherwise the wait would delay new FAILs on one that does.
		if !retryable && !reached {
			after = time.Hour
		}
		w.nextTry = time.Now().Add(max(after, retryAfter))
		slog.Warn("cannot post an outage, and will try again", "outage", outage, "cause", err)
	}
}

func (w *Watchdog) outageMessage(outage error) message.Message {
	return message.Message{
		Status: message.Crashed, Title: "hookcanary serve cannot do its work", Project: w.Project,
		Lines: []message.Line{message.Block(outage.Error()), message.Text("Until this is mended, runs may not start or end, so silence says nothing about any CLI.")},
	}
}

// Stopped posts that the service has ended with an error.
func (w *Watchdog) Stopped(ctx context.Context, cause error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if full := checkFreeSpace(w.work); full != nil {
		w.postOutage(ctx, full)
		return
	}
	w.lastPosted, w.nextTry = time.Time{}, time.Time{}
	w.postOutage(ctx, fmt.Errorf("it has stopped: %w", cause))
}

// WaitForDiskSpace is called after the service has failed with cause. If the disk is full, it waits for free space and returns
// true, so that the service can be started again.
func (w *Watchdog) WaitForDiskSpace(ctx context.Context, cause error) bool {
	full := checkFreeSpace(w.work)
	if full == nil {
		return false
	}
	slog.Error("waiting for room, to start again", "disk", full, "cause", cause)
	for checkFreeSpace(w.work) != nil {
		if !pause(ctx) {
			return false
		}
	}
	// Save the record of posted breaks now that there is space, since the restarted service loads it from disk.
	w.check(ctx)
	return true
}
