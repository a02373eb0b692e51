package starter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/hookcanary/hookcanary/internal/jobs"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
)

const (
	scheduledWorkflow = "Scheduled"
	// A job runs after any length of downtime. It runs only once, because overlapping starts are skipped.
	catchUp = 365 * 24 * time.Hour
)

// reconcile makes Temporal's schedules match the jobs, and returns which of them a person has paused.
// One job's failure does not keep the others from being scheduled.
func reconcile(ctx context.Context, temporal client.Client, scheduled []schedule.Job, before []schedule.Entry) (paused map[string]bool, err error) {
	paused = map[string]bool{}
	for _, name := range jobs.All.Names(before, scheduled...) {
		var wanted schedule.Job
		if i := slices.IndexFunc(scheduled, func(job schedule.Job) bool { return job.Name == name }); i >= 0 {
			wanted = scheduled[i]
		}
		var failure error
		if paused[name], failure = reconcileOne(ctx, temporal.ScheduleClient(), name, wanted); failure != nil {
			err = errors.Join(err, fmt.Errorf("the schedule %s: %w", name, failure))
		}
	}
	return paused, err
}

// reconcileOne removes the schedule if wanted is the zero job.
func reconcileOne(ctx context.Context, schedules client.ScheduleClient, id string, wanted schedule.Job) (paused bool, err error) {
	handle := schedules.GetHandle(ctx, id)
	described, err := handle.Describe(ctx)
	// A server that has just started refuses, or does not answer, until its own worker for schedules is up.
	for (errors.As(err, new(*serviceerror.FailedPrecondition)) || errors.As(err, new(*serviceerror.DeadlineExceeded))) && ctx.Err() == nil {
		time.Sleep(time.Second)
		described, err = handle.Describe(ctx)
	}
	missing := errors.As(err, new(*serviceerror.NotFound))
	if err != nil && !missing {
		return false, err
	}
	var current schedule.Job
	if !missing {
		current, paused = jobOf(described.Schedule), described.Schedule.State.Paused
	}
	switch {
	case current == wanted:
		// An update would make the schedule forget the times that it has missed.
		return paused, nil
	case wanted.Name == "":
		slog.Info("removing a schedule", "job", id)
		return false, handle.Delete(ctx)
	}
	spec, err := specOf(wanted)
	if err != nil {
		return paused, err
	}
	action := &client.ScheduleWorkflowAction{ID: id, Workflow: scheduledWorkflow, Args: []any{wanted}, TaskQueue: queue.Default, StaticSummary: id + ", at " + wanted.String()}
	slog.Info("scheduling", "job", id, "at", wanted.String())
	if missing {
		_, err = schedules.Create(ctx, client.ScheduleOptions{ID: id, Spec: spec, Action: action, Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP, CatchupWindow: catchUp})
		return false, err
	}
	return paused, handle.Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		return &client.ScheduleUpdate{Schedule: &client.Schedule{
			Spec: &spec, Action: action, State: in.Description.Schedule.State,
			Policy: &client.SchedulePolicies{Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP, CatchupWindow: catchUp},
		}}, nil
	}})
}

// jobOf reads back the job that a schedule was made for. Somebody else's schedule gives the zero job.
func jobOf(s client.Schedule) (job schedule.Job) {
	action, ok := s.Action.(*client.ScheduleWorkflowAction)
	if !ok || action.Workflow != scheduledWorkflow || len(action.Args) != 1 {
		return job
	}
	if payload, ok := action.Args[0].(*common.Payload); ok {
		_ = converter.GetDefaultDataConverter().FromPayload(payload, &job)
	}
	return job
}

func specOf(job schedule.Job) (client.ScheduleSpec, error) {
	times, err := job.Times()
	spec := client.ScheduleSpec{TimeZoneName: job.Zone}
	if times.Every > 0 {
		spec.Intervals = []client.ScheduleIntervalSpec{{Every: times.Every}}
	}
	for _, c := range times.Calendars() {
		spec.Calendars = append(spec.Calendars, client.ScheduleCalendarSpec{
			Minute: ranges(c.Minutes), Hour: ranges(c.Hours), DayOfMonth: ranges(c.Days), Month: ranges(c.Months), DayOfWeek: ranges(c.Weekdays),
		})
	}
	return spec, err
}

// ranges joins neighbours, so that the UI shows "every day" and not 31 days.
func ranges(values []int) (joined []client.ScheduleRange) {
	for _, value := range values {
		if last := len(joined) - 1; last >= 0 && joined[last].End == value-1 {
			joined[last].End = value
		} else {
			joined = append(joined, client.ScheduleRange{Start: value, End: value})
		}
	}
	return joined
}
