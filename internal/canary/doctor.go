package canary

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/ops/doctor"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/database"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/sandbox"
)

type exam struct{ *doctor.Exam }

func (e exam) canary(ctx context.Context) {
	e.reporting(ctx)
	e.legs()
	e.probing(ctx)
}

// host checks a machine that runs sandboxes. A fleet's config has no one plan to check it with.
func (e exam) host(ctx context.Context) {
	if len(e.Config.Repositories) > 0 {
		e.sandbox(ctx, nil)
	} else {
		e.probing(ctx)
	}
}

func (e exam) reporting(ctx context.Context) {
	c := e.Config
	e.Reporting()
	if c.GitHub.Repo != "" && e.RequireSet(config.EnvCanaryToken, "the token with which issues are kept in "+c.GitHub.Repo) {
		e.GitHub(ctx, c.GitHub.APIBase, c.GitHub.Repo, config.EnvCanaryToken)
	}
}

// probing checks what the home worker and a sandbox worker each need to probe the config's CLIs.
func (e exam) probing(ctx context.Context) {
	c := e.Config
	// The plan is made for the scripted model, so that a missing key hides none of the other checks.
	var planned *plan.Plan
	p, err := plan.Make(c, plan.Options{CLIs: e.CLIs, Model: "scripted"}, time.Now())
	if e.Check("plan", fmt.Sprintf("%d CLIs, %d probes, the guard %s", len(p.Cases), len(p.Probes), p.Guard.Name), err) {
		planned = &p
		e.credentials(p)
	}
	if e.Sandboxes {
		e.sandbox(ctx, planned)
	}
}

func (e exam) legs() {
	legs, err := schedule.Legs(e.Config)
	if err == nil && !slices.Contains(legs, result.Stable) {
		err = doctor.Warning{Err: errors.New("only the advisory beta leg runs, so nothing raises an alarm; see legs and CANARY_CHANNEL")}
	}
	e.Check("legs", strings.Trim(fmt.Sprint(legs), "[]"), err)
	e.ledger(legs...)
}

func (e exam) ledger(legs ...result.Channel) {
	if err := ledger.Examine(e.Config.Work); errors.Is(err, database.ErrDamaged) {
		e.Check("ledger", "", doctor.Warning{Err: fmt.Errorf("%w; the first write that meets the damage sets the file aside", err)})
		return
	}
	for _, leg := range legs {
		_, warnings, err := ledger.Open(e.Config.Work, leg, ledger.Owner{Project: e.Config.Project, FormerProject: e.Config.FormerProject})
		if err == nil && len(warnings) > 0 {
			err = doctor.Warning{Err: errors.New(warnings[0])}
		}
		if err != nil {
			e.Check("ledger", "", err)
		}
	}
}

func (e exam) credentials(p plan.Plan) {
	if p.Guard.Git != "" && e.Sandboxes {
		e.ListOptional(guard.TokenVar, "the token for the guard's repository, if that is private")
	}
	if e.Sandboxes {
		e.ListOptional(install.TokenVar, "the npm registry's token, if it needs one")
		if slices.ContainsFunc(p.Cases, func(c plan.Case) bool { return p.Profiles[c.Label()].Install.PyPI != "" }) {
			e.ListOptional(install.PyPITokenVar, "the PyPI index's token, if it needs one")
		}
		for _, scope := range slices.Sorted(maps.Keys(e.Config.Sandbox.Scopes)) {
			e.ListOptional(install.ScopeTokenVar(scope), "the token of the npm registry of "+scope+", if it needs one")
		}
	}
	gateway := false
	for label, cli := range e.profiles(p) {
		if cli.Wire == profile.VendorWire {
			e.login(label, cli)
		} else {
			gateway = e.live()
		}
	}
	if !gateway {
		return
	}
	address := e.RequireSet("CANARY_LLM_BASE_URL", "the live model's gateway")
	if key := e.RequireSet("CANARY_LLM_API_KEY", "the gateway's key"); address && key {
		_, err := model.GatewayFromEnv()
		e.Check("gateway", "its address and key are set; only a run tries them", err)
	}
}

// sandbox checks the engine and the image, which it builds if need be, and then where a plan's installs come from.
func (e exam) sandbox(ctx context.Context, p *plan.Plan) {
	if bundle := e.Config.Sandbox.CABundle; bundle != "" {
		_, err := disk.ReadFile(bundle)
		e.Check("CA bundle", bundle, err)
	}
	owner, _ := e.Config.Work.Owner()
	engine, err := sandbox.Open(owner)
	if err == nil {
		defer func() { _ = engine.Close() }()
		err = engine.Ping(ctx)
	}
	if !e.Check("engine", "Docker answers", err) {
		return
	}
	host, order := install.New(engine, e.Config.Sandbox, e.Config.Work), install.Order{Run: "doctor"}
	built := e.Try(ctx, "image", 30*time.Minute, func(ctx context.Context) (string, error) {
		order.Image, err = host.Image(ctx, "")
		return fmt.Sprintf("the sandbox image is %.19s", order.Image), err
	})
	if !built || p == nil {
		return
	}
	e.Try(ctx, "guard", 5*time.Minute, func(ctx context.Context) (string, error) {
		pinned, err := host.Pin(ctx, order, p.Guard)
		id := pinned.Identity()
		return strings.TrimSuffix(fmt.Sprintf("%s at revision %s, commit %s", id.Name, id.Revision, id.Commit), ", commit "), err
	})
	asked := map[string]bool{}
	for _, each := range p.Cases {
		source, check := p.Profiles[each.Label()].Install, "npm registry"
		if source.PyPI != "" {
			check = "PyPI index"
		}
		if source.Package() != "" && !asked[check] {
			asked[check] = true
			e.Try(ctx, check, time.Minute, func(ctx context.Context) (string, error) {
				release, err := host.Resolve(ctx, order, source, "", result.Stable)
				return "it has " + source.Package() + " " + release.Version, err
			})
		}
	}
	e.vendors(ctx, host, order.Image, *p)
	for _, each := range p.Cases {
		if p.Guard.AsCommitted() {
			e.Try(ctx, "hooks", 30*time.Minute, func(ctx context.Context) (string, error) { return tryHooks(ctx, host, p.Task(each)) })
		}
	}
}

// tryHooks launches one CLI with a few harmless calls, to see that the user's hooks start and fire. It keeps no record.
func tryHooks(ctx context.Context, host *install.Installer, task plan.Task) (string, error) {
	write := &probe.Rule{Allow: []probe.RuleAction{{Write: "notes.txt"}}}
	state := trial.State{Task: task}
	state.Probes = []probe.Probe{{Name: probe.Hooks}, {Name: "everyday", Rule: write, Survey: true}}
	remove, err := scratchRun(ctx, host, task.ID)
	if err != nil {
		return "", err
	}
	defer remove()
	order, err := trial.Order(ctx, host, task)
	if err == nil {
		state.Release, err = host.Resolve(ctx, order, task.Profile.Install, task.Case.Pin, result.Stable)
	}
	if err == nil {
		err = trial.Launch(ctx, host, state.Task, state.Release, trial.Options{})
	}
	if err != nil {
		return "", err
	}
	row, err := trial.Judge(host.Work.Run(task.ID), state)
	if err == nil && !row.Probes[0].Verdict.Green() {
		err = fmt.Errorf("%s: %s", row.Label(), row.Probes[0].Detail)
	}
	return fmt.Sprintf("those of %s %s start and fire", row.Label(), row.Version), err
}

// scratchRun protects a run's containers and volumes from other processes' sweeps, until remove deletes them and the
// run's folder.
func scratchRun(ctx context.Context, host *install.Installer, id string) (remove func(), err error) {
	release, err := host.Work.Hold(id)
	return func() {
		release()
		_ = host.Sweep(context.WithoutCancel(ctx), func(run string) bool { return run == id })
		_ = os.RemoveAll(host.Work.Run(id))
	}, err
}
