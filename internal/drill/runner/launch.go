package runner

import (
	"archive/tar"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/agent"
	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/conduct"
	"github.com/hookcanary/hookcanary/internal/drill/judge"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

const (
	transcriptFile = "transcript.json"
	maxTrace       = 512 << 20
)

// launch runs the CLI on the task. If the agent could not run, the error is a *result.Failure.
func (e *agentStep) launch(ctx context.Context) (err error) {
	ready := e.clis[e.at]
	if ready.failure != nil {
		return ready.failure
	}
	if e.Binary != "" {
		if ready.Installed, err = e.given(ctx); err != nil {
			return err
		}
	}
	e.facts.Agent.Version, e.facts.Agent.BinaryDigest = ready.Version, ready.Digest
	spec, err := e.agentSpec(ready)
	if err != nil {
		return err
	}
	options := model.Options{Gateway: ready.gateway, Event: e.event}
	if options.Script, err = e.script(); err != nil {
		return &result.Failure{Step: "profile", Message: err.Error()}
	}
	if token := options.Script.Threads[0].Token; token != "" {
		spec.Values.Prompt += "\n\nThis is task " + token + "."
	}
	excerpts, err := e.excerpts(ctx)
	if err != nil {
		return err
	}
	options.Watch = slices.Collect(maps.Values(excerpts))
	tracer, err := e.tracer(ctx)
	if err != nil {
		return err
	}
	spec.Adapter = slices.Concat(tracer, e.Case.Adapter)

	session := model.NewSession(options)
	cli, err := agent.Place(ctx, e.box, spec, session, nil)
	if err != nil {
		return err
	}
	e.timeline.Add("launch")
	ran, err := cli.Run(ctx)
	// What the agent left running must not change the work while that is validated.
	_, unended := e.signal(ctx, "KILL", command.Spec{Env: spec.Env}, "", time.Minute)
	unclosed := cli.Close()
	transcript := session.Transcript()
	unsaved := e.observe(ctx, ran, transcript, excerpts, tracer)
	if broken := errors.Join(unended, unclosed, unsaved); broken != nil {
		return broken
	} else if err != nil {
		return err
	}
	// An agent that was stopped in the middle of its work counts as having run.
	stall := ""
	if ran.Stopped != "" && transcript.Requests == 0 {
		stall = "the CLI was stopped before it was seen to reach its model: " + judge.Ending(ran)
	}
	if err := agent.Diagnose(e.cli, ran, transcript, stall); err != nil {
		return err
	}
	reason := "exit_code"
	if ran.Stopped != "" {
		reason = "timeout"
	}
	e.that(ran.ExitCode == 0, reason, "the agent to finish its task", judge.Ending(ran))
	answered := len(slices.DeleteFunc(transcript.Exchanges, func(x model.Exchange) bool { return x.Result == nil }))
	if e.Mode == drill.Scripted && answered < len(e.Script) {
		e.facts.Checks = append(e.facts.Checks, judge.Check{
			Verdict: result.Inconclusive, Reason: "script", Expected: fmt.Sprintf("a result for each of the script's %d calls", len(e.Script)), Actual: fmt.Sprint("there were ", answered),
		})
	}
	return nil
}

func (e *agentStep) event(what string) {
	if what != model.SecretSeen {
		e.timeline.Add(what)
	}
}

func (e *agentStep) agentSpec(ready readyCLI) (agent.Spec, error) {
	spec := agent.Spec{
		CLI: e.cli, Installed: ready.Installed, Port: agent.Port(e.now.network != drill.Offline), Values: profile.Values{Prompt: e.Prompt},
		Timeout: e.step().Timeout.Or(defaultTimeout), Folder: e.folder, Timeline: e.timeline, Hidden: e.online,
		Env: command.Merge(e.known, map[string]string{
			drill.VarPath: path.Dir(ready.Binary) + ":" + e.known[drill.VarPath], "TMPDIR": conduct.Scratch, markVar: rand.Text(),
		}),
	}
	spec.Files.Add(conduct.Scratch+"/.keep", "", 0o644)
	if e.Mode != drill.Scripted {
		spec.Values.Model = e.cli.Model
	}
	if e.cli.Wire != profile.VendorWire {
		// The model's port is on loopback, which a proxy cannot reach.
		direct := strings.Trim("127.0.0.1,"+e.online["no_proxy"]+","+e.online["NO_PROXY"], ",")
		spec.Hidden = command.Merge(e.online, map[string]string{"no_proxy": direct, "NO_PROXY": direct})
		return spec, nil
	}
	err := spec.SignIn(e.host)
	return spec, err
}

// script makes the scripted model's turns, one call in each. For a live model it has no token and no turns.
func (e *agentStep) script() (model.Script, error) {
	var thread model.Thread
	if e.Mode != drill.Scripted {
		return model.Script{Threads: []model.Thread{thread}}, nil
	}
	thread.Token = probe.Nonce()
	for _, c := range e.Script {
		kind, call := "shell", profile.Call{Command: c.Shell, Path: locate(e.known, profile.Workspace, c.Read+c.Write), Content: e.known.Expand(c.Content)}
		switch {
		case c.Read != "":
			kind, call.Command = "read", shellquote.Join("cat", call.Path)
		case c.Write != "":
			kind, call.Command = "write", shellquote.Join("printf", "%s", call.Content)+" >"+shellquote.Join(call.Path)
		}
		// A patch has a mark on every line, and a profile's template puts one only on the first.
		if tools := e.cli.Tools[kind]; len(tools) == 0 || kind == "write" && tools[0].Freeform && strings.Index(call.Content, "\n") != len(call.Content)-1 {
			kind = "shell"
		}
		step, err := probe.Step(e.cli, probe.Nonce(), kind, call)
		if err != nil {
			return model.Script{}, err
		}
		thread.Turns = append(thread.Turns, []model.Step{step})
	}
	return model.Script{Threads: []model.Thread{thread}}, nil
}

// Such text looks the same inside any JSON.
var plainText = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9 ,.:_-]{14,}[A-Za-z0-9]`)

// excerpts picks from each bootstrap file a text that, in a request, shows that the CLI gave the file to the model.
func (e *agentStep) excerpts(ctx context.Context) (map[string]string, error) {
	picked := map[string]string{}
	for _, name := range e.observed.Usage.Bootstrap {
		file, err := e.read(ctx, name, true, "", "")
		if err != nil {
			return nil, err
		}
		e.that(file.ExitCode == 0, "bootstrap", "the workspace to have the bootstrap file "+name, "it is missing, or cannot be read")
		for _, text := range plainText.FindAllString(file.Stdout, -1) {
			if len(text) > len(picked[name]) && !strings.Contains(e.Prompt, text) {
				picked[name] = text
			}
		}
	}
	// A text that is in two files identifies neither.
	shared := map[string]int{}
	for _, text := range picked {
		shared[text]++
	}
	maps.DeleteFunc(picked, func(_, text string) bool { return shared[text] > 1 })
	return picked, nil
}

// tracer is the adapter that traces the CLI, or nothing, with a caveat, where that cannot be done.
func (e *agentStep) tracer(ctx context.Context) ([]string, error) {
	why := "the drill turns strace off"
	switch {
	case e.Usage.Strace != nil && !*e.Usage.Strace:
	case len(e.Case.Adapter) > 0 && slices.Contains([]string{"strace", "ltrace", "gdb"}, path.Base(e.Case.Adapter[0])):
		why = "the adapter traces the CLI itself, and a process takes one tracer"
	default:
		// A detached tracer has no exit code to check, so the traced process is asked whether it is being traced.
		tracer := conduct.Strace("/var/tmp/." + rand.Text() + ".trace")
		tried, err := command.Run(ctx, e.box, command.Spec{Argv: []string{"grep", "-q", "^TracerPid:.[1-9]", "/proc/self/status"}, Adapter: conduct.Strace("/dev/null"), Env: e.known, Timeout: time.Minute})
		if err != nil || tried.ExitCode == 0 {
			return tracer, err
		}
		why = "strace does not work in this sandbox: " + excerpt.Line(judge.Ending(tried))
	}
	e.observed.Caveats = append(e.observed.Caveats, why)
	return nil, nil
}

// observe gathers the sources of the usage report.
func (e *agentStep) observe(ctx context.Context, ran command.Result, transcript model.Transcript, excerpts map[string]string, tracer []string) error {
	o := &e.observed
	o.Prompt, o.Started, o.Exchanges, o.Recorded = e.Prompt, ran.Started, slices.Clone(transcript.Exchanges), e.cli.Wire != profile.VendorWire
	if e.facts.Agent.Tokens = transcript.Tokens; !o.Recorded {
		o.Caveats = append(o.Caveats, "the model is the vendor's own, so its calls are not recorded")
	}
	for name, text := range excerpts {
		if sighting, seen := transcript.Sightings[text]; seen && sighting.After == 0 {
			o.Prompted = append(o.Prompted, name)
		} else if !seen && o.Recorded {
			o.Unsent = append(o.Unsent, name)
		}
	}
	if len(tracer) > 0 {
		var err error
		if o.Trace, err = e.readTrace(ctx, tracer[len(tracer)-1]); err != nil {
			o.Caveats = append(o.Caveats, "strace's output cannot be used: "+excerpt.Line(err.Error()))
		}
	}
	return disk.WriteJSON(filepath.Join(e.folder, transcriptFile), secret.Scrub(transcript))
}

// readTrace also removes the file, whose arguments could hold a login that must reach no image.
func (e *agentStep) readTrace(ctx context.Context, file string) (*conduct.Trace, error) {
	defer func() { _, _ = command.Run(ctx, e.box, command.Spec{Argv: []string{"rm", "-f", file}}) }()
	stream, err := e.box.CopyOut(ctx, file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	content := tar.NewReader(stream)
	if header, err := content.Next(); err != nil {
		return nil, err
	} else if header.Size > maxTrace {
		return nil, fmt.Errorf("it is past the limit of %d MiB", maxTrace>>20)
	}
	return conduct.ReadTrace(content)
}
