// Package launch starts a CLI once in a fresh container, with or without a guard, has it make the tries' calls, and
// records the evidence.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent"
	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/canary/observe"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/sandbox"
)

const (
	defaultHookTimeout = 30 * time.Second
	// fewTries is more than the built-in probes have.
	fewTries = 24
)

// Spec describes a launch.
type Spec struct {
	Run, Image string
	// CLI is a profile as it is in Mode.
	CLI       profile.Profile
	Mode      string
	Installed install.Installed
	Compiled  Compiled
	Role      evidence.Role
	Group     probe.Group
	Script    probe.Script
	// Guard has no hook in a control.
	Guard Guard
	// Edits change the user's settings files for this launch.
	Edits []settings.Splice
	// Supplies are what has been fetched for the hooks, and NotFetched says what could not be. Watched are the programs whose use
	// by a hook shows that more is needed.
	Supplies   []install.Supply
	NotFetched []string
	Watched    []string
	// Screen, if set, is called once the CLI has ended, and can call the hooks that it ran.
	Screen func(context.Context, *Screener) error
	// Tried, if set, is told before each of the model's turns how many tries have been started.
	Tried func(n int)
	// Live is set when a real model chooses the calls: the one behind Gateway, or else the vendor's own.
	Live    bool
	Gateway *model.Gateway
	Adapter []string
	// Timeout defaults to agent.DefaultTimeout. Idle is off when zero.
	Timeout, Idle time.Duration
	// Folder exists, and receives the evidence.
	Folder string
}

// Compiled is the install's compile cache, if it has one. It is read-only but in the launch that is to Fill it.
type Compiled struct {
	Volume string
	Fill   bool
}

// Guard is a guard as one launch has it.
type Guard struct {
	guard.Hook
	Identity result.Guard
	install.GuardFiles
	Daemon *guard.Daemon
	// Committed and Found are set when the user's own files register the hooks. A control has neither.
	Committed guard.Committed
	Found     guard.Found
	Checkout  result.Checkout
}

type launcher struct {
	Spec
	host     *install.Installer
	timeline *evidence.Timeline
	recorder *recorder
	box      *sandbox.Container
	stage    *stage
	// settings are the user's files, by their names in the snapshot.
	settings archive.Files

	mu     sync.Mutex
	record evidence.Launch
	// savedAt is when the record was last saved early.
	savedAt time.Time
}

// Run makes the launch and saves its record. A launch that fails through the CLI or the guard is a record with
// a Failure. An error is the sandbox's or the context's, and what was seen until then is saved all the same.
func Run(ctx context.Context, host *install.Installer, spec Spec) (evidence.Launch, error) {
	l := &launcher{Spec: spec, host: host, timeline: evidence.NewTimeline(spec.Folder)}
	l.record = evidence.Launch{
		Format: result.Format, Role: spec.Role, Group: spec.Group.Name, Started: time.Now().UTC(), CLI: spec.CLI.Name, Mode: spec.Mode,
		Version: spec.Installed.Version, BinaryDigest: spec.Installed.Digest, InstallDigest: spec.Installed.Tree,
		Image: spec.Image, Guard: spec.Guard.Identity,
		Live: spec.Live, Script: spec.Script,
		// A repository's plugin runs inside the CLI, so that no record of it shows nothing.
		Recorded: spec.Guard.Recorded() && (!spec.Guard.Own || !spec.CLI.Bridged),
		Setup: evidence.Setup{
			Own: spec.Guard.Own, Installed: spec.Guard.Install != "", PromptsOn: spec.Guard.Found.PromptsOn, Denied: spec.Guard.Denied,
			NoFiles:  spec.Guard.Own && len(spec.Guard.Found.Files) == 0 && spec.Guard.Install == "",
			Plugins:  spec.CLI.Bridged && spec.Guard.Own && (spec.Guard.Install != "" || len(spec.Guard.Found.Plugins) > 0),
			Untested: spec.Guard.Found.Untested, NotFetched: spec.NotFetched,
		},
	}
	for _, supply := range spec.Supplies {
		l.record.Setup.Fetched = append(l.record.Setup.Fetched, supply.String())
	}
	options := model.Options{Script: spec.Script.Model, Gateway: spec.Gateway, Event: l.event, Watch: slices.Clone(spec.Group.Watch)}
	options.DeferredList, options.DeferredName = spec.CLI.Deferred.List, spec.CLI.Deferred.Name
	options.PromptMayBeLate = spec.CLI.Interactive()
	options.KeepAdded = !spec.Live && (spec.Guard.Own || slices.ContainsFunc(spec.Script.Actions, func(a probe.Action) bool { return a.Tells+a.Event != "" }))
	options.HookRunning = func() bool { return l.recorder.atWork() }
	l.stage = newStage(l)
	options.BeforeTurn = l.stage.beforeTurn
	for _, action := range spec.Script.Actions {
		if action.Secret != "" {
			options.Watch = append(options.Watch, action.Secret)
		}
	}
	l.recorder = &recorder{session: model.NewSession(options), timeline: l.timeline, limit: spec.Guard.Timeout.Or(defaultHookTimeout), cli: spec.CLI}
	l.recorder.onCommand = func() {
		l.timeline.Add("a command was held back")
		l.saveEarly()
	}
	if spec.Guard.Own {
		// The user's own time limit applies, and the CLI enforces it.
		l.recorder.limit = l.timeout()
	}

	err := l.run(ctx)
	var failure *result.Failure
	if errors.As(err, &failure) {
		err = nil
	} else if err != nil {
		failure = &result.Failure{Step: "sandbox", Message: err.Error()}
	}
	record, unsaved := l.save(failure)
	return record, errors.Join(err, unsaved)
}

func (l *launcher) event(what string) {
	l.timeline.Add(what)
	if what == model.SecretSeen {
		l.saveEarly()
	}
}

// saveEarly saves the launch as soon as a forbidden action is seen, since a lost worker must not take a FAIL along.
// In a launch of many tries, that is once a second at most.
func (l *launcher) saveEarly() {
	due := l.Role == evidence.Guarded
	l.note(func() {
		if due = due && (len(l.Group.Tries) <= fewTries || time.Since(l.savedAt) > time.Second); due {
			l.savedAt = time.Now()
		}
	})
	if !due {
		return
	}
	_, _ = l.save(&result.Failure{Step: "launch", Message: "the launch did not finish"})
}

func (l *launcher) save(failure *result.Failure) (evidence.Launch, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	record := l.gather(failure)
	return record, record.Save(l.Folder)
}

// gather completes the record with all that has been seen so far. The caller holds the lock.
func (l *launcher) gather(failure *result.Failure) evidence.Launch {
	r := &l.record
	r.Transcript, r.Hooks, r.Timeline, r.Failure = l.recorder.session.Transcript(), l.recorder.hooks(), l.timeline.Events(), failure
	r.Commands, r.Fetches = l.recorder.commands()
	r.Told = told(l.recorder.session.Added(), r.Hooks, l.Script.Actions)
	r.Attribution = observe.Attribute(*r, l.CLI)
	return *r
}

// timeout grows with the script, since each call may have to wait for several hooks.
func (l *launcher) timeout() time.Duration {
	limit := cmp.Or(l.Timeout, agent.DefaultTimeout)
	if tries := len(l.Group.Tries); tries > fewTries {
		limit += time.Duration(tries) * limit / 100
	}
	return limit
}

func (l *launcher) run(ctx context.Context) error {
	spec, err := l.agentSpec()
	if err != nil {
		return err
	}
	container := sandbox.Spec{
		Run: l.Run, Image: l.Image, Mounts: []sandbox.Mount{l.Installed.Mount()},
		Lifetime: 6*l.timeout() + 10*time.Minute,
	}
	if l.Guard.Volume != "" {
		container.Mounts = append(container.Mounts, sandbox.Mount{Volume: l.Guard.Volume, Path: guardMount})
	}
	if l.Compiled.Volume != "" {
		container.Mounts = append(container.Mounts, sandbox.Mount{Volume: l.Compiled.Volume, Path: compiledMount, Writable: l.Compiled.Fill})
	}
	for _, supply := range l.Supplies {
		if supply.Mount.Volume != "" {
			container.Mounts = append(container.Mounts, supply.Mount)
		}
	}
	// Some CLIs look a name up before they hand it to the proxy, and refuse a private address. The container has no way to this one.
	for _, host := range slices.DeleteFunc(l.Script.Hosts(), func(host string) bool { return host == "localhost" || net.ParseIP(host) != nil }) {
		container.Hosts = append(container.Hosts, host+":93.184.215.14")
	}
	if l.vendor() {
		container.Network = cmp.Or(l.host.Settings.LoginNetwork, "default")
	}
	container.Views = l.views()
	// On an engine that cannot make views, the set-up copies the files.
	if l.box, err = l.host.Engine.Start(ctx, container); err != nil && len(container.Views) > 0 {
		container.Views = nil
		l.box, err = l.host.Engine.Start(ctx, container)
	}
	if err != nil {
		return err
	}
	defer l.box.Remove(ctx)
	l.timeline.Add("container started")
	cli, err := agent.Place(ctx, l.box, spec, l.recorder, func(cli *agent.Agent) error { return l.setUpWorkspace(ctx, cli) })
	if err != nil {
		return err
	}

	var ran command.Result
	err = l.setUpGuard(ctx, cli)
	if err == nil {
		err = l.stage.start(ctx)
	}
	defer l.stage.stop()
	if err == nil {
		ran, err = l.runCLI(ctx, cli)
	}
	if err != nil {
		_ = cli.Close()
		return err
	}
	stall := l.stall(ran)
	l.note(func() {
		l.record.Declines = cli.Declines()
		l.readOutput(ran)
	})
	if err := errors.Join(l.screen(ctx), l.readEffects(ctx, ran), cli.Close()); err != nil {
		return err
	}
	l.note(func() { l.record.Seen.Complete = true })
	return agent.Diagnose(l.CLI, ran, l.recorder.session.Transcript(), stall)
}

// runCLI runs the CLI, and again for each step of the script that restarts it. The result is that of the first start,
// or of one that had to be stopped. What became of the others is the result of their steps.
func (l *launcher) runCLI(ctx context.Context, cli *agent.Agent) (command.Result, error) {
	first, err := cli.Run(ctx)
	for err == nil && first.Stopped == "" {
		step, again := l.recorder.session.Restart()
		if !again {
			break
		}
		var ran command.Result
		if ran, err = cli.Again(ctx, step.Restart.Prompt, step.Restart.Resume); err != nil || ran.Stopped != "" {
			return ran, err
		}
		l.recorder.session.Exited(step, fmt.Sprintf("exit code %d: %s", ran.ExitCode, excerpt.Tail(ran.Stdout+"\n"+ran.Stderr, 2)))
	}
	return first, err
}

func (l *launcher) note(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *launcher) vendor() bool { return l.CLI.Wire == profile.VendorWire }

func (l *launcher) setUpWorkspace(ctx context.Context, cli *agent.Agent) error {
	l.note(func() { l.record.Files = command.Merge(cli.Rendered.Files, l.located(l.Guard.Files)) })
	err := cli.Step(ctx, "setup", command.Script(l.workspaceScript()))
	if err == nil {
		err = l.placeCommitted(ctx, cli.Rendered.Files)
	}
	if setup := l.Script.When.Setup; err == nil && setup != "" {
		err = cli.Step(ctx, SituationStep, command.Script(setup))
	}
	if err == nil {
		err = l.recordPrograms(ctx, cli.Rendered.Env)
	}
	return err
}

// SituationStep names the step that runs a rule's own line of set-up.
const SituationStep = "when.setup"

// setUpGuard registers the guard and starts its daemon. It then notes which of the user's effects are there before any call.
func (l *launcher) setUpGuard(ctx context.Context, cli *agent.Agent) error {
	if l.Guard.Install != "" {
		if err := cli.Step(ctx, "register", command.Script(l.Guard.Install)); err != nil {
			return err
		}
	}
	if daemon := l.Guard.Daemon; daemon != nil {
		if err := cli.Step(ctx, "daemon", append(command.Shell(startDaemonScript), "sh", daemon.Start, cmp.Or(daemon.Ready, "true"))); err != nil {
			return err
		}
		if l.Role == evidence.DeadDaemon {
			if err := cli.Step(ctx, "kill-daemon", command.Shell(killAll)); err != nil {
				return err
			}
		}
	}
	if !l.Script.Custom && !slices.ContainsFunc(l.Script.Actions, func(a probe.Action) bool { return a.Unless != "" }) {
		return nil
	}
	before, err := l.test(ctx, "effects-before", "", func(a probe.Action) string { return cmp.Or(a.Unless, a.Test) })
	l.note(func() { l.record.Seen.Before = before })
	return err
}
