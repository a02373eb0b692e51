package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"
)

// More open cases than this would only wait for a launch slot, and hold memory meanwhile.
const maxOpenCases = 24

// withDeadline returns a context that is cancelled after a time, and a function that says whether that happened.
// A timeout on the workflow itself would skip its clean-up and its report.
func withDeadline(ctx workflow.Context, limit time.Duration) (limited workflow.Context, stop func() (late bool)) {
	limited, cancel := workflow.WithCancel(ctx)
	late := false
	timer := workflow.NewTimerWithOptions(limited, limit, workflow.TimerOptions{Summary: "deadline"})
	workflow.Go(limited, func(ctx workflow.Context) {
		if late = timer.Get(ctx, nil) == nil; late {
			cancel()
		}
	})
	return limited, func() bool {
		cancel()
		return late
	}
}

// within does the work under a deadline. If that or a cancel cut it short, it says so.
func within(ctx workflow.Context, limit time.Duration, work func(workflow.Context)) (interrupted string, late bool) {
	limited, stop := withDeadline(ctx, limit)
	work(limited)
	switch {
	case stop():
		return fmt.Sprintf("the run passed its deadline of %s", limit), true
	case ctx.Err() != nil:
		return "the run was cancelled", false
	}
	return "", false
}

// eachCase starts n cases in order, a bounded number at a time, and returns when all that it started have ended.
func eachCase(ctx workflow.Context, n int, start func(i int) workflow.Future, ended func(i int, f workflow.Future)) {
	cases, open, done := workflow.NewSelector(ctx), 0, 0
	for i := range n {
		if open == maxOpenCases {
			cases.Select(ctx)
		}
		if ctx.Err() != nil {
			break
		}
		open++
		cases.AddFuture(start(i), func(f workflow.Future) {
			open, done = open-1, done+1
			workflow.SetCurrentDetails(ctx, fmt.Sprintf("%d of %d cases are done.", done, n))
			ended(i, f)
		})
	}
	for open > 0 {
		cases.Select(ctx)
	}
}

// cleanUp undoes every step at once, since all that they make carries the run's label. It does so on each host that
// has worked for the run. The context must outlive a cancel.
func cleanUp(ctx workflow.Context, run string) (warnings []string) {
	warn := func(err error) {
		if failure := cleanUpStep.failed(err); failure != nil {
			warnings = append(warnings, "the clean-up failed, and is left to the next start: "+failure.Message)
		}
	}
	hosts := []string{""}
	if choosesHosts(ctx) {
		warn(workflow.ExecuteActivity(hostsStep.on(ctx, ""), home.Hosts, run).Get(ctx, &hosts))
	}
	var cleaning []workflow.Future
	for _, host := range hosts {
		s := cleanUpStep
		s.host = host
		cleaning = append(cleaning, workflow.ExecuteActivity(s.on(ctx, host), box.CleanUp, run))
	}
	for _, each := range cleaning {
		warn(each.Get(ctx, nil))
	}
	return warnings
}
