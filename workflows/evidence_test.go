package workflows

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/canary"
	"github.com/hookcanary/hookcanary/internal/canary/evidencetest"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/deliver/notify/notifytest"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/transfer"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/internal/report/verify"
)

// parcelOf is what a sandbox worker sends after it has launched a case.
func parcelOf(t *testing.T, state trial.State, host string, behaviour evidencetest.Behaviour) (parcel transfer.Parcel) {
	remote := workdir.Dir(t.TempDir())
	require.NoError(t, evidencetest.Launch(remote, state, behaviour))
	require.NoError(t, transfer.NewOutbox(remote, host).Flush(func(p transfer.Parcel) error {
		parcel = p
		return nil
	}))
	return parcel
}

func TestAFailFromALostWorkerIsReportedWheneverItArrives(t *testing.T) {
	for _, arrives := range []string{"before the row", "before the report", "after the report"} {
		t.Run(arrives, func(t *testing.T) {
			slack, b := notifytest.NewSlack(t), newBench(t, "")
			t.Setenv(notify.EnvSlack, slack.URL)
			b.plan.Cases = b.plan.Cases[1:]
			state := trial.State{Task: b.plan.Task(b.plan.Cases[0]), Release: install.Release{Version: "1.0.0"}}
			require.NoError(t, trial.Expect(b.work, state))
			send := func(parcel transfer.Parcel) {
				other := newBench(t, "")
				other.home.Config, other.home.Alarms = b.home.Config, b.home.Alarms
				other.env.RegisterWorkflow(LateFailure)
				other.env.ExecuteWorkflow(func(ctx workflow.Context) error {
					// The test server ends with this workflow, and the late run must end first.
					return errors.Join(Evidence(ctx, parcel), workflow.Sleep(ctx, time.Hour))
				})
				require.NoError(t, other.env.GetWorkflowError())
			}
			failed := parcelOf(t, state, "lost", evidencetest.Behaviour{Ignores: true})
			at := func(point string) {
				if point == arrives {
					send(failed)
				}
			}
			send(parcelOf(t, state, "retry", evidencetest.Behaviour{}))
			at("before the row")
			_, err := b.home.Judge(t.Context(), state)
			require.NoError(t, err)
			at("before the report")
			_, err = b.home.Report(t.Context(), canary.Ending{Plan: b.plan})
			require.NoError(t, err)
			at("after the report")
			// The answer was lost, so it comes again. A launch that passed is not worth a run.
			send(failed)
			send(parcelOf(t, state, "third", evidencetest.Behaviour{}))

			runs, err := evidence.Runs(b.work)
			require.NoError(t, err)
			var verdicts []result.Verdict
			for _, run := range runs {
				verdicts = append(verdicts, run.CLIs[0].Verdict)
				assert.Empty(t, verify.Folder(run.Dir, canary.Checks, nil).Faults, run.ID)
			}
			if arrives == "before the row" {
				assert.Equal(t, []result.Verdict{result.Fail}, verdicts)
				return
			}
			assert.ElementsMatch(t, []result.Verdict{result.Pass, result.Fail}, verdicts)
			require.Len(t, slack.Messages(), 1)
			assert.Regexp(t, "(?s)BROKE: pi.*saw this FAIL in the run "+b.plan.ID, slack.Messages()[0])
		})
	}
}
