package canary

// These are doctor's checks for the CLIs that need their vendor's installer or their vendor's login.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent"
	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/ops/doctor"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/sandbox"
)

func (e exam) live() bool {
	return strings.EqualFold(strings.TrimSpace(cmp.Or(e.Model, e.Config.Model)), "live")
}

// profiles lists a plan's CLIs by label, as a run would have them. Doctor's own plan is always for the scripted model.
func (e exam) profiles(p plan.Plan) iter.Seq2[string, profile.Profile] {
	// The plan has loaded the same catalog, so this cannot fail.
	catalog, _ := e.Config.Catalog()
	return func(yield func(string, profile.Profile) bool) {
		for _, label := range slices.Sorted(maps.Keys(p.Profiles)) {
			name, mode, _ := strings.Cut(label, ":")
			if !yield(label, catalog[name].In(mode, e.live())) {
				return
			}
		}
	}
}

// login checks the credential of a CLI that talks to its vendor's own model.
func (e exam) login(label string, cli profile.Profile) {
	switch {
	case !e.live():
		e.Check("model", "", doctor.Warning{Err: errors.New(label + " takes only its vendor's model, so it is SKIPPED without --model live, or `model: live` in the config")})
	case e.Sandboxes && cli.Login.Var != "":
		e.ListRequired(cli.Login.Var, "the login of "+label)
		_, _, err := agent.Login(cli.Login)
		if failure, ok := errors.AsType[*result.Failure](err); ok {
			err = errors.New(failure.Message)
		}
		e.Check("login", label+"'s is set; only a run tries it", err)
	}
}

// vendors runs the vendors' installers, and checks the network on which their CLIs would log in.
func (e exam) vendors(ctx context.Context, host *install.Installer, image string, p plan.Plan) {
	online := false
	for label, cli := range e.profiles(p) {
		vendor := cli.Wire == profile.VendorWire
		online = online || vendor && e.live()
		if cli.Install.Script != "" && (!vendor || e.live()) {
			task := p.Task(p.Cases[slices.IndexFunc(p.Cases, func(c plan.Case) bool { return c.Label() == label })])
			e.Try(ctx, "installer", install.DefaultTimeout, func(ctx context.Context) (string, error) { return tryInstaller(ctx, host, task, cli.Install) })
		}
	}
	if online {
		e.Try(ctx, "login network", time.Minute, func(ctx context.Context) (string, error) { return tryLoginNetwork(ctx, host, image) })
	}
}

func tryInstaller(ctx context.Context, host *install.Installer, task plan.Task, source profile.Install) (string, error) {
	remove, err := scratchRun(ctx, host, task.ID)
	if err != nil {
		return "", err
	}
	defer remove()
	order, err := trial.Order(ctx, host, task)
	if err != nil {
		return "", err
	}
	release, err := host.Resolve(ctx, order, source, task.Case.Pin, result.Stable)
	if err != nil {
		return "", err
	}
	installed, err := host.CLI(ctx, order, source, release)
	if err != nil {
		// A finding is one line, and an installer gives its reason last.
		return "", fmt.Errorf("%s does not install: %s", task.Case.Label(), excerpt.Tail(err.Error(), 2))
	}
	return strings.TrimSpace("it installs " + task.Case.Label() + " " + installed.Version), nil
}

// tryLoginNetwork checks that a container on sandbox.loginNetwork has an address beside its loopback. It contacts nobody.
func tryLoginNetwork(ctx context.Context, host *install.Installer, image string) (string, error) {
	const hasAddress = `process.exit(Object.values(os.networkInterfaces()).flat().some((address) => !address.internal) ? 0 : 1)`
	network := cmp.Or(host.Settings.LoginNetwork, "default")
	box, err := host.Engine.Start(ctx, sandbox.Spec{Run: "doctor", Image: image, Network: network, Lifetime: time.Minute})
	if err != nil {
		return "", fmt.Errorf("sandbox.loginNetwork: %w", err)
	}
	defer box.Remove(ctx)
	ran, err := command.Run(ctx, box, command.Spec{Argv: []string{"node", "-e", hasAddress}})
	if err == nil && ran.ExitCode != 0 {
		err = fmt.Errorf("a container on the Docker network %q has no address, so it cannot reach a vendor; name another in sandbox.loginNetwork", network)
	}
	return "containers on the Docker network " + network + " have an address", err
}
