package trial

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/semaphore"
)

// backlog hands out a case's jobs in order, until one fails.
type backlog struct {
	mu   sync.Mutex
	jobs []func() error
	err  error
}

// take returns the next job, or nil if there is none to start.
func (b *backlog) take() (job func() error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.jobs) > 0 && b.err == nil {
		job, b.jobs = b.jobs[0], b.jobs[1:]
	}
	return job
}

// do makes a panic the job's error. In a goroutine of its own, one would end the worker and not only the step.
func (b *backlog) do(job func() error) {
	var err error
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.err = errors.Join(b.err, err)
	}()
	err = job()
}

// inSlots does the jobs in the slot that the caller holds, and in any spare one that no other case is waiting for.
// After a job fails no more start, but those under way go on to their end, since one may be about to see a FAIL.
func inSlots(spare *semaphore.Weighted, jobs []func() error) error {
	b := &backlog{jobs: jobs}
	var borrowers sync.WaitGroup
	var borrow func()
	borrow = func() {
		for spare != nil && spare.TryAcquire(1) {
			job := b.take()
			if job == nil {
				spare.Release(1)
				return
			}
			borrowers.Go(func() {
				b.do(job)
				spare.Release(1)
				borrow()
			})
		}
	}
	for job := b.take(); job != nil; job = b.take() {
		borrow()
		b.do(job)
	}
	borrowers.Wait()
	return b.err
}
