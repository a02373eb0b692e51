package worker

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/record/progress"
)

func TestAStepIsStoppedOnlyWhenItMakesNoProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, tracker := progress.Track(t.Context(), []string{"launch-main"})
		ctx, stop := context.WithCancelCause(ctx)
		beats := make(chan progress.Status, 1)
		go beatUntilStuck(ctx, tracker, func() {
			select {
			case <-beats:
			default:
			}
			beats <- tracker.Status()
		}, stop)

		endWait := progress.Begin(ctx, "waiting for a slot", progress.NoLimit)
		time.Sleep(time.Hour)
		endWait()
		progress.Begin(ctx, "control-main-1", time.Minute)
		for range 3 {
			endCommand := progress.Begin(ctx, "running cli", 10*time.Minute)
			time.Sleep(10 * time.Minute)
			status := <-beats
			assert.Equal(t, "running cli", status.Doing)
			assert.Equal(t, []string{"launch-main"}, status.Finished, "an earlier try's work is passed on")
			endCommand()
		}
		assert.NoError(t, ctx.Err())

		time.Sleep(92 * time.Second)
		assert.EqualError(t, context.Cause(ctx), "the step was stopped: it made no progress for 1m31s, at: control-main-1")
		<-beats
		time.Sleep(time.Minute)
		assert.Empty(t, beats, "a stuck step sends no heartbeats")
	})
}
