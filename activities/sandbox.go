package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/hookcanary/hookcanary/internal/agent"
	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func (s *Sandbox) log(ctx context.Context, run, subject, text string) {
	if attempt := activity.GetInfo(ctx).Attempt; attempt > 1 {
		text += fmt.Sprintf(" (attempt %d)", attempt)
	}
	progress.Log(s.Host.Work.Run(run), subject, text)
}

// caseError is classify for a step of a case. It also logs an error that will be retried, so that the user sees why the step starts again.
func (s *Sandbox) caseError(ctx context.Context, state trial.State, err error) error {
	classified := classify(ctx, err)
	if failure := (*temporal.ApplicationError)(nil); errors.As(classified, &failure) && !failure.NonRetryable() {
		s.log(ctx, state.ID, state.Case.ID, "failed: "+failure.Message())
	} else if cause := context.Cause(ctx); err != nil && errors.Is(cause, progress.ErrStuck) {
		s.log(ctx, state.ID, state.Case.ID, "failed: "+cause.Error())
	}
	return classified
}

// BuildGuard pins the guard's content, and builds it if this revision has not been built.
func (s *Sandbox) BuildGuard(ctx context.Context, run plan.Common) (guard.Spec, error) {
	if !run.Guard.HasSource() {
		return run.Guard, nil
	}
	s.log(ctx, run.ID, "guard", "preparing "+run.Guard.Name)
	image, err := s.Host.Image(ctx, "")
	if err != nil {
		return guard.Spec{}, classify(ctx, err)
	}
	order := install.Order{Run: run.ID, Image: image, Folder: s.Host.Work.Run(run.ID, "guard"), Timeout: time.Duration(run.Timeouts.Install)}
	pinned, err := s.Host.Pin(ctx, order, run.Guard)
	if err == nil {
		_, err = s.Host.Guard(ctx, order, pinned)
	}
	if errors.As(err, new(*command.Failure)) && pinned.NPM == "" {
		err = &result.Failure{Step: "build guard", Message: err.Error()}
	}
	if err == nil {
		s.log(ctx, run.ID, "guard", pinned.Identity().Name+" at revision "+pinned.Identity().Revision)
	}
	return pinned, classify(ctx, err)
}

// PrepareSandbox builds the sandbox image on a base if need be, and returns its identity.
func (s *Sandbox) PrepareSandbox(ctx context.Context, run, base string) (string, error) {
	s.log(ctx, run, "sandbox", "preparing the image")
	image, err := s.Host.Image(ctx, base)
	if err != nil {
		return "", classify(ctx, err)
	}
	s.log(ctx, run, "sandbox", "ready")
	identity, err := s.Host.Engine.Identity(ctx, image)
	return identity, classify(ctx, err)
}

// Resolve finds the release that a case is about, without installing it.
func (s *Sandbox) Resolve(ctx context.Context, state trial.State) (install.Release, error) {
	if state.Channel == result.Beta && state.Case.Ledgered && state.Case.Pin != "" {
		return install.Release{Skip: "the config pins it to " + state.Case.Pin + ", so it has no pre-release"}, nil
	}
	order := install.Order{Run: state.ID}
	var err error
	if order.Image, err = s.Host.Image(ctx, state.Case.Base); err != nil {
		return install.Release{}, classify(ctx, err)
	}
	release, err := s.Host.Resolve(ctx, order, state.Profile.Install, state.Case.Pin, state.Channel)
	return release, classify(ctx, err)
}

// Installed is the version and the digest of a release. For a vendor's installer, they are known only after the install.
type Installed struct {
	Version string `json:"version"`
	Digest  string `json:"digest,omitempty"`
	// Bytes is the install's size on disk.
	Bytes int64 `json:"bytes,omitempty"`
}

// Install installs a case's release.
func (s *Sandbox) Install(ctx context.Context, state trial.State) (Installed, error) {
	s.log(ctx, state.ID, state.Case.ID, "installing "+cmp.Or(state.Release.Version, state.Release.Tag))
	// Report a missing login before spending time on the install.
	if _, _, err := agent.Login(state.Profile.Login); err != nil {
		return Installed{}, classify(ctx, err)
	}
	order, err := trial.Order(ctx, s.Host, state.Task)
	if err != nil {
		return Installed{}, classify(ctx, err)
	}
	installed, err := s.Host.CLI(ctx, order, state.Profile.Install, state.Release)
	if err == nil {
		s.log(ctx, state.ID, state.Case.ID, "installed, and waiting for its turn")
	}
	return Installed{Version: installed.Version, Digest: cmp.Or(installed.Tree, installed.Digest), Bytes: installed.Bytes}, s.caseError(ctx, state, err)
}

// ChooseHost returns the name of the host that will install and launch a case: this one, if its engine answers.
func (s *Sandbox) ChooseHost(ctx context.Context) (string, error) {
	return s.HostName, classify(ctx, s.Host.Engine.Ping(ctx))
}

// takeSlot waits until the host has room for another launch.
func (s *Sandbox) takeSlot(ctx context.Context) (release func(), err error) {
	defer progress.Begin(ctx, "waiting for a launch slot", progress.NoLimit)()
	return func() { s.Slots.Release(1) }, s.Slots.Acquire(ctx, 1)
}

// Launch makes a case's launches, and returns the seconds that they took.
func (s *Sandbox) Launch(ctx context.Context, state trial.State) (float64, error) {
	release, err := s.takeSlot(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	s.log(ctx, state.ID, state.Case.ID, "probing "+state.Release.Version)
	started := time.Now()
	progress.Finish(ctx, state.Finished...)
	options := trial.Options{Spare: s.Slots.Weighted, Launched: func(record evidence.Launch) error {
		keepFailures(s.Host.Work, s.Alarms, state.Alone(state.FailedRow(record)))
		return nil
	}}
	if s.SendHome != nil {
		// These launches do not overlap: a host that takes the case over skips each one whose evidence has been sent.
		options = trial.Options{Launched: func(evidence.Launch) error { return s.SendHome(ctx) }}
	}
	err = trial.Launch(ctx, s.Host, state.Task, state.Release, options)
	return time.Since(started).Seconds(), s.caseError(ctx, state, err)
}

// CleanUp removes all that a run has left on the engine, and what the caches no longer need or have no room for.
func (s *Sandbox) CleanUp(ctx context.Context, run string) error {
	return classify(ctx, errors.Join(s.Host.Sweep(ctx, func(other string) bool { return other == run }), s.Host.Tidy(ctx)))
}
