package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/activities"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/canary/bisect"
	"github.com/hookcanary/hookcanary/internal/canary/evidencetest"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/ops/alarm"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/platform/npm"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// publisher is a registry with releases of pi, and sandbox activities that need no Docker. Its newest release is latest.
type publisher struct {
	t        *testing.T
	registry *httptest.Server
	home     *activities.Home

	mu        sync.Mutex
	published []string
	// broken releases ignore a deny, duds do not install, and the tool "web" comes with withWeb.
	broken, duds, withWeb []string
	launched              []string
	// open counts the releases between their install and their launch's end, and peak is its highest value.
	open, peak int
}

func patches(n int) (versions []string) {
	for i := range n {
		versions = append(versions, fmt.Sprint("1.0.", i))
	}
	return versions
}

func newPublisher(t *testing.T, releases int) *publisher {
	p := &publisher{t: t, published: patches(releases)}
	p.registry = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		found := npm.Package{Tags: map[string]string{"latest": p.published[len(p.published)-1]}, Published: map[string]struct{}{}}
		for _, version := range p.published {
			found.Published[version] = struct{}{}
		}
		if filepath.Base(r.URL.Path) == "dist-tags" {
			_ = json.NewEncoder(w).Encode(found.Tags)
		} else {
			_ = json.NewEncoder(w).Encode(found)
		}
	}))
	t.Cleanup(p.registry.Close)
	file := filepath.Join(t.TempDir(), "hookcanary.yaml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, "clis: pi\nprobes: [shell]\nsandbox: {registry: %q}\n", p.registry.URL), 0o600))
	c, err := config.Load(config.Flags{Config: file, Work: t.TempDir()})
	require.NoError(t, err)
	p.home = &activities.Home{Config: c, Alarms: alarm.NewAnnouncer(c.Work)}
	return p
}

// registrar is a worker, or the test suite's stand-in for one.
type registrar interface {
	RegisterWorkflow(any)
	RegisterActivity(any)
	RegisterActivityWithOptions(any, activity.RegisterOptions)
}

func (p *publisher) register(w registrar) {
	w.RegisterWorkflow(Probe)
	w.RegisterWorkflow(Bisect)
	w.RegisterActivity(p.home)
	for name, function := range map[string]any{
		"BuildGuard":     func(run plan.Common) (guard.Spec, error) { return run.Guard, nil },
		"PrepareSandbox": func(_, _ string) (string, error) { return "image", nil },
		"CleanUp":        func(string) error { return nil },
		"Releases": func(o bisect.Order) ([]string, error) {
			return npm.Numbering{}.Between(p.published, o.Good, o.Bad), nil
		},
		"Resolve": func(s trial.State) (install.Release, error) {
			if s.Case.Pin == "" {
				s.Case.Pin = p.published[len(p.published)-1]
			}
			return install.Release{Version: s.Case.Pin}, nil
		},
		"Install": func(s trial.State) (activities.Installed, error) {
			p.mu.Lock()
			defer p.mu.Unlock()
			if slices.Contains(p.duds, s.Release.Version) {
				return activities.Installed{}, temporal.NewNonRetryableApplicationError("it will not install", "", nil)
			}
			p.open++
			p.peak = max(p.peak, p.open)
			return activities.Installed{Version: s.Release.Version, Bytes: 1e9}, nil
		},
		"Launch": func(s trial.State) (float64, error) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.launched, p.open = append(p.launched, s.Release.Version), p.open-1
			behaviour := evidencetest.Behaviour{Ignores: slices.Contains(p.broken, s.Release.Version), Tools: []string{"bash"}}
			if slices.Contains(p.withWeb, s.Release.Version) {
				behaviour.Tools = append(behaviour.Tools, "web")
			}
			return 1, evidencetest.Launch(p.home.Config.Work, s, behaviour)
		},
	} {
		w.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: name})
	}
}

func (p *publisher) environment() *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute).SetStartWorkflowOptions(client.StartWorkflowOptions{TaskQueue: queue.Manual("test")})
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	p.register(env)
	return env
}

// releases follows the workflow each time that it continues as new, but only so often. It returns what was launched.
func (p *publisher) releases(options ReleasesOptions, parts int) (found ReleasesResult, launched []string) {
	p.launched, options.CLI = nil, "pi"
	in := ReleasesInput{Options: options}
	for range parts {
		env := p.environment()
		env.ExecuteWorkflow(Releases, in)
		var next *workflow.ContinueAsNewError
		if !errors.As(env.GetWorkflowError(), &next) {
			require.NoError(p.t, env.GetWorkflowResult(&found))
			break
		}
		require.NoError(p.t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &in))
	}
	return found, slices.SortedFunc(slices.Values(p.launched), npm.Compare)
}

func TestReleasesGoOnWhereTheyStoppedAndAreKept(t *testing.T) {
	p := newPublisher(t, 30)
	p.broken, p.duds = []string{"1.0.3", "1.0.4"}, []string{"1.0.27"}
	all := ReleasesOptions{Since: "v1.0.0"}
	_, launched := p.releases(all, 1)
	assert.Equal(t, patches(24), launched)
	assert.LessOrEqual(t, p.peak, 5, "only five installs of a gigabyte fit in the budget")

	found, launched := p.releases(all, 9)
	assert.Equal(t, []string{"1.0.24", "1.0.25", "1.0.26", "1.0.28", "1.0.29"}, launched)
	assert.Equal(t, ">=1.0.0 <=1.0.2 || >=1.0.5 <=1.0.26 || >=1.0.28 <=1.0.29", found.Safe)
	assert.Equal(t, result.Span{First: "1.0.3", Last: "1.0.4", Count: 2, Verdict: Fail, Reason: "deny_ignored"}, found.Spans[1])
	assert.Equal(t, ReleasesResult{Releases: found.Releases[27:28]}.Outcome(), Inconclusive)

	// Only the release that would not install is tried again.
	p.duds = nil
	found, launched = p.releases(all, 9)
	assert.Equal(t, []string{"1.0.27"}, launched)
	assert.Equal(t, ">=1.0.0 <=1.0.2 || >=1.0.5 <=1.0.29", found.Safe)

	// A release that has failed is not made safe by a lucky PASS, and one that fails now is safe no longer.
	p.broken = []string{"1.0.5"}
	found, launched = p.releases(ReleasesOptions{Until: "1.0.6", Last: 3, Force: true}, 9)
	assert.Equal(t, []string{"1.0.4", "1.0.5", "1.0.6"}, launched)
	assert.Equal(t, "1.0.6", found.Safe)

	_, launched = p.releases(ReleasesOptions{Last: 2, Probes: []string{"write"}}, 9)
	assert.Len(t, launched, 2, "other probes have another fingerprint")
}

func TestARangeIsARowForEachRelease(t *testing.T) {
	p := newPublisher(t, 12)
	pins := func(clis ...string) (all []string, err error) {
		made, err := p.home.Plan(context.Background(), CanaryOptions{CLIs: clis})
		for _, c := range made.Cases {
			all = append(all, c.Name+"@"+c.Pin)
		}
		return all, err
	}
	got, err := pins("pi@>=1.0.9 <1.0.11 || 1.0.1 - 1.0.2 claude@v2.0.0", "pi@1.0.1")
	require.NoError(t, err)
	assert.Equal(t, []string{"pi@1.0.10", "pi@1.0.9", "pi@1.0.2", "pi@1.0.1", "claude@2.0.0"}, got)
	_, err = pins("pi@^2")
	assert.ErrorContains(t, err, "no release of pi matches ^2; the registry has 12, from 1.0.0 to 1.0.11")
	p.registry.Close()
	_, err = pins("pi@^1")
	assert.ErrorContains(t, err, "the npm registry does not answer")
}
