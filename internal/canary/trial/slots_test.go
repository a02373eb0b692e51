package trial

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/semaphore"
)

// These tests run on synctest's clock, on which each job takes exactly a minute.
func minuteJobs(count int, done *atomic.Int32) []func() error {
	return slices.Repeat([]func() error{func() error {
		time.Sleep(time.Minute)
		done.Add(1)
		return nil
	}}, count)
}

func TestJobsUseTheSpareSlotsAndGiveThemBack(t *testing.T) {
	for free, want := range map[int64]time.Duration{0: 6 * time.Minute, 1: 3 * time.Minute, 2: 2 * time.Minute, 9: time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			var done atomic.Int32
			spare, started := semaphore.NewWeighted(free), time.Now()
			assert.NoError(t, inSlots(spare, minuteJobs(6, &done)))
			assert.Equal(t, want, time.Since(started))
			assert.EqualValues(t, 6, done.Load())
			assert.True(t, spare.TryAcquire(free))
		})
	}
}

func TestAWaitingCaseGetsABorrowedSlotAfterOneJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var done atomic.Int32
		spare, started, ended := semaphore.NewWeighted(1), time.Now(), make(chan error)
		go func() { ended <- inSlots(spare, minuteJobs(6, &done)) }()
		synctest.Wait()
		assert.NoError(t, spare.Acquire(t.Context(), 1))
		assert.Equal(t, time.Minute, time.Since(started))
		assert.NoError(t, <-ended)
		assert.Equal(t, 5*time.Minute, time.Since(started))
	})
}

func TestAFailedJobStartsNoMoreAndEndsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var done atomic.Int32
		broken := errors.New("the engine is away")
		jobs := append([]func() error{func() error { return broken }}, minuteJobs(3, &done)...)
		assert.ErrorIs(t, inSlots(semaphore.NewWeighted(1), jobs), broken)
		assert.EqualValues(t, 1, done.Load())
	})
}

func TestAPanicInASpareSlotIsAnError(t *testing.T) {
	spare := semaphore.NewWeighted(1)
	assert.ErrorContains(t, inSlots(spare, []func() error{func() error { return nil }, func() error { panic("a bug") }}), "panic: a bug")
	assert.True(t, spare.TryAcquire(1))
}
