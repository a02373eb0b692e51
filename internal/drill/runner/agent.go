package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/conduct"
	"github.com/hookcanary/hookcanary/internal/drill/judge"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// agentStep is one agent step in progress.
type agentStep struct {
	*runner
	drill.Agent
	cli      profile.Profile
	known    drill.Values
	timeline *evidence.Timeline
	observed conduct.Observed
}

// agent runs an agent step, or hands it off to a person. In either case it then runs the validation and writes the reports.
func (r *runner) agent(ctx context.Context, a drill.Agent) error {
	e := &agentStep{runner: r, Agent: a, cli: r.Stages[r.at].CLI.Profile, known: r.values.With(r.step().Env), timeline: evidence.NewTimeline(r.folder)}
	e.Prompt = e.known.Expand(a.Prompt)
	e.observed = conduct.Observed{
		CLI:   append([]string{e.cli.Name, e.cli.Install.Bin}, e.cli.Aliases...),
		Usage: drill.Usage{Bootstrap: e.paths(a.Usage.Bootstrap), Allow: e.paths(a.Usage.Allow), Programs: e.known.ExpandAll(a.Usage.Programs)},
	}
	r.facts.Agent = &judge.Agent{Used: a.Mode, CLI: a.CLI}
	worked, err := e.work(ctx)
	e.observed.Unfinished = !worked
	usage := secret.Scrub(conduct.Of(e.observed))
	r.facts.Checks = append(r.facts.Checks, judge.Usage(usage, worked && a.Mode != drill.Resumed)...)
	if err := errors.Join(err, e.saveUsage(usage)); err != nil {
		return err
	}
	if worked && len(usage.Sources) > 0 {
		r.note("usage is from %s; machine independence has %d gaps (usage.md)", strings.Join(usage.Sources, " and "), len(usage.Independence.Gaps))
	}
	e.timeline.Add("validation")
	for i, c := range a.Validate {
		if !worked {
			c.Within = 0
		}
		if err := r.command(ctx, c, fmt.Sprintf("validate-%d-try", i+1), e.stepEnv()); err != nil {
			return err
		}
	}
	if err := e.write("validation.md", e.validationMarkdown()); err != nil || r.facts.Agent.Handoff == "" {
		return err
	}
	return e.describeHandoff()
}

// stepEnv returns the step's own variables, which its validation commands get too.
func (e *agentStep) stepEnv() drill.Values {
	env := drill.Values{}
	for name := range e.step().Env {
		env[name] = e.known[name]
	}
	return env
}

func (e *agentStep) paths(names []string) (located []string) {
	for _, name := range names {
		located = append(located, locate(e.known, profile.Workspace, name))
	}
	return located
}

// work runs the agent, restores a person's work, or hands off. It reports whether the task was attempted.
func (e *agentStep) work(ctx context.Context) (worked bool, err error) {
	if e.Mode == drill.Resumed {
		e.observed.Caveats = []string{"a person did the work"}
		e.note("resumed from a person's work, so only the validation was checked, and not the usage")
		return true, e.restore(ctx)
	}
	if e.Mode == drill.Manual || e.Mode == drill.Auto {
		// Pack the handoff now, before an agent changes the workspace.
		if err := e.pack(ctx); err != nil {
			return false, err
		}
	}
	if e.Mode == drill.Manual {
		e.observed.Caveats = []string{"no agent ran"}
		e.handOff("the mode is manual")
		return false, nil
	}
	var failure *result.Failure
	switch err := e.launch(ctx); {
	case err == nil && e.Mode == drill.Auto:
		e.facts.Agent.Used = drill.Live
		e.note("auto ran the agent live")
		return true, os.RemoveAll(e.handoffDir())
	case !errors.As(err, &failure):
		return err == nil, err
	}
	e.observed.Caveats = append(e.observed.Caveats, "the agent could not run")
	if e.Mode == drill.Auto {
		e.handOff("auto could not run it live: " + failure.Error())
	} else {
		e.facts.Failure = failure
	}
	return false, nil
}

func (e *agentStep) handOff(why string) {
	e.facts.Agent.Used, e.facts.Agent.Handoff = drill.Manual, why
	e.timeline.Add("handoff")
}

// restore puts a person's workspace in place of the sandbox's. Snapshots have no .git, so that stays.
func (e *agentStep) restore(ctx context.Context) error {
	spec := command.Spec{Argv: []string{"find", profile.Workspace, "-mindepth", "1", "-maxdepth", "1", "!", "-name", ".git", "-exec", "rm", "-rf", "{}", "+"}}
	if e.root {
		spec.User = rootUser
	}
	if _, err := command.Succeed(ctx, e.box, spec); err != nil {
		return fmt.Errorf("clearing the workspace: %w", err)
	}
	e.timeline.Add("resumed")
	return e.copyIn(ctx, e.Stages[e.at].Resume, profile.Workspace, nil)
}

func (e *agentStep) saveUsage(usage conduct.Report) error {
	var milestones []evidence.Event
	if done := usage.Bootstrap.Done; !done.IsZero() {
		milestones = append(milestones, evidence.Event{At: done, What: "bootstrap done"})
	}
	if first := usage.Bootstrap.FirstWrite; first != nil {
		milestones = append(milestones, evidence.Event{At: first.At, What: "first write: " + first.Path})
	}
	return errors.Join(
		e.timeline.Insert(milestones...),
		disk.WriteJSON(filepath.Join(e.folder, conduct.File), usage),
		e.write(conduct.MarkdownFile, usageMarkdown(e.step().Name, usage)))
}

func (e *agentStep) write(name, text string) error {
	return os.WriteFile(filepath.Join(e.folder, name), []byte(secret.Redact(text)), 0o600)
}
