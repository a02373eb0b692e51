package runner

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent"
	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

const identifyScript = `binary=$(type -P -- "$1") || { echo "there is no $1 on PATH" >&2; exit 1; }; echo "$binary"; sha256sum <"$binary"`

// readyCLI is an agent step's installed CLI and its credentials, or the reason why they are missing.
type readyCLI struct {
	install.Installed
	gateway *model.Gateway
	failure *result.Failure
}

// readyCLIs installs the CLIs of the first n steps, since a container takes its mounts only when it is made.
func (r *runner) readyCLIs(ctx context.Context, n int) error {
	for i, step := range r.File.Steps[:n] {
		if !step.Agent.Launches() {
			continue
		}
		ready, err := r.readyCLI(ctx, *step.Agent, *r.Stages[i].CLI)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil && !errors.As(err, &ready.failure) {
			ready = readyCLI{failure: &result.Failure{Step: "install", Message: err.Error()}}
		}
		r.clis[i] = ready
	}
	return nil
}

// readyCLI prepares one step's CLI. It reports a missing credential before spending time on the install.
func (r *runner) readyCLI(ctx context.Context, a drill.Agent, cli drill.CLI) (ready readyCLI, err error) {
	if cli.Profile.Wire == profile.VendorWire {
		_, _, err = agent.Login(cli.Profile.Login)
	} else if a.Mode != drill.Scripted {
		if ready.gateway, err = model.GatewayFromEnv(); err != nil {
			err = &result.Failure{Step: "auth", Message: err.Error()}
		}
	}
	if err != nil || a.Binary != "" {
		return ready, err
	}
	r.log("installing " + a.CLI)
	order := install.Order{Run: r.ID, Image: r.image, Folder: r.host.Work.Run(r.ID, evidence.CaseDir(r.Case.ID))}
	release, err := r.host.Resolve(ctx, order, cli.Profile.Install, cli.Pin, result.Stable)
	if err == nil {
		ready.Installed, err = r.host.CLI(ctx, order, cli.Profile.Install, release)
	}
	return ready, err
}

// given prepares a step's `binary` in place of an install: a file of this machine, or a program that an earlier step
// installed.
func (e *agentStep) given(ctx context.Context) (install.Installed, error) {
	name := e.Binary
	if strings.Contains(name, "/") {
		name = fmt.Sprintf("/canary/cli-%d/%s", e.at+1, e.cli.Install.Bin)
		if err := e.copyIn(ctx, e.Binary, name, func(h *tar.Header) { h.Uid, h.Gid, h.Mode = 0, 0, 0o755 }); err != nil {
			return install.Installed{}, err
		}
	}
	found, err := command.Succeed(ctx, e.box, command.Spec{Argv: drill.Bash(identifyScript, name), Env: e.known})
	if errors.As(err, new(*command.Failure)) {
		err = &result.Failure{Step: "start", Message: err.Error()}
	}
	binary, sum, _ := strings.Cut(found.Stdout, "\n")
	return install.Installed{Binary: path.Clean(binary), Digest: strings.TrimRight(sum, " -\n")}, err
}
