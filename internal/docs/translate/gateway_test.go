package translate

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/docs/gateway/gatewaytest"
)

type (
	request  = gatewaytest.Request
	response = gatewaytest.Response
)

// faults are ways to spoil an answer, by what the retry is told. Those of transport are retried without a word.
var faults = map[string]struct {
	spoil func(*response)
	told  string
}{
	"cut off":             {func(r *response) { r.Text, r.StopReason = r.Text[:len(r.Text)/4*2+1], "max_tokens" }, "cut off"},
	"dropped placeholder": {func(r *response) { r.Text = strings.ReplaceAll(r.Text, "{1}", "") }, "lost the placeholder {1}"},
	"doubled placeholder": {func(r *response) { r.Text = strings.ReplaceAll(r.Text, "{1}", "{1} {1}") }, "too often"},
	"invented tag":        {func(r *response) { r.Text = strings.ReplaceAll(r.Text, "{1}", "{1} <script>") }, "markup that the original lacks"},
	"empty":               {func(r *response) { r.Text = "" }, "came back 0 times"},
	"broken stream":       {func(r *response) { r.Drop = true }, ""},
	"overloaded":          {func(r *response) { r.Status = 529 }, ""},
}

func TestBadAnswerIsRetriedWithItsError(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "de", pages("a"))
			var calls atomic.Int32
			f.gateway.Misbehave(func(_ request, r *response) {
				if calls.Add(1) == 1 {
					fault.spoil(r)
				}
			})
			assert.Empty(t, f.run().Failed)
			requests := f.gateway.Take()
			require.Len(t, requests, 2)
			assert.Contains(t, requests[1].System, fault.told)
			assert.Equal(t, ru("«About a and» `code`.\n"), f.read("de/a.mdx"))
		})
	}
}

func TestPageThatNeverPassesHoldsNothingBack(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "de", pages("bad", "good"))
			f.write(files{"docs/good.mdx": "See [this](/bad).\n"})
			f.gateway.Misbehave(func(q request, r *response) {
				if strings.Contains(q.Text, "bad") {
					fault.spoil(r)
				}
			})
			report := f.run()
			require.Len(t, report.Failed, 1)
			assert.Equal(t, "bad.mdx", report.Failed[0].Source)
			assert.Len(t, f.gateway.Take(), 1+3)
			assert.NoFileExists(t, f.Dir+"/de/bad.mdx")
			assert.NotContains(t, f.read(".translation-cache.json"), "bad.mdx")
			assert.NotContains(t, f.read("docs.json"), "de/bad")
			assert.Contains(t, f.read("de/good.mdx"), "](/bad)", "the link leads to English while there is no translation")

			f.gateway.Misbehave(nil)
			assert.Equal(t, []string{"de/bad.mdx"}, f.run().Translated)
			assert.Contains(t, f.read("de/good.mdx"), "](/de/bad)")
			f.settled()
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	f := newFixture(t, "de", pages("a"))
	var calls atomic.Int32
	f.gateway.Misbehave(func(_ request, r *response) {
		if calls.Add(1) == 1 {
			r.Status, r.RetryAfter = http.StatusTooManyRequests, "1"
		}
	})
	assert.Empty(t, f.run().Failed)
	requests := f.gateway.Take()
	require.Len(t, requests, 2)
	assert.GreaterOrEqual(t, requests[1].At.Sub(requests[0].At), time.Second)
}

func many(n int) files {
	var names []string
	for i := range n {
		names = append(names, fmt.Sprint("p", i))
	}
	return pages(names...)
}

func TestConcurrencyIsUsedAndBounded(t *testing.T) {
	f := newFixture(t, "de,ja", many(10))
	f.MaxConcurrent = 3
	f.gateway.Misbehave(func(request, *response) {
		assert.Eventually(t, func() bool { return f.gateway.Peak() >= 3 }, time.Minute, 5*time.Millisecond)
	})
	var done []int
	f.Progress = func(p Progress) { done = append(done, p.Done) }
	f.run()
	assert.Equal(t, 3, f.gateway.Peak())
	assert.Len(t, done, 20)
	assert.IsIncreasing(t, done)
}

func TestHopelessGatewayStopsTheRun(t *testing.T) {
	for want, refusal := range map[string]response{
		"requests in a row failed": {Status: http.StatusBadGateway},
		"asks to wait":             {Status: http.StatusTooManyRequests, RetryAfter: "86400"},
	} {
		f := newFixture(t, "de", many(40))
		f.gateway.Misbehave(func(_ request, r *response) { *r = refusal })
		report := f.run()
		assert.Contains(t, report.Stopped, want)
		assert.Greater(t, report.Pending, 20, want)
	}
}

func TestUnknownModelCostsOnlyItsOwnLanguages(t *testing.T) {
	f := newFixture(t, "de,ja", many(30))
	f.gateway.Misbehave(func(q request, r *response) {
		if q.Model == "model-ja" {
			r.Status = http.StatusNotFound
		}
	})
	report := f.run()
	assert.Len(t, report.Translated, 30)
	require.Len(t, report.Failed, 30)
	assert.Contains(t, report.Failed[29].Error, "check the model's name")
	assert.Less(t, len(f.gateway.Take()), 30+15)
}

func TestOnlyItsOwnKeyIsUsedAndNeverShown(t *testing.T) {
	f := newFixture(t, "de", pages("a"))
	t.Setenv("ANTHROPIC_API_KEY", gatewaytest.Key)
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "ambient")
	t.Setenv(config.EnvTranslateAPIKey, "")
	_, err := Run(t.Context(), f.Options)
	require.ErrorContains(t, err, config.EnvTranslateAPIKey)

	t.Setenv(config.EnvTranslateAPIKey, "a-wrong-key")
	assert.Equal(t, "the gateway answered 401 invalid x-api-key [redacted]; check "+config.EnvTranslateAPIKey, f.run().Stopped)

	t.Setenv(config.EnvTranslateAPIKey, gatewaytest.Key)
	assert.Len(t, f.run().Translated, 1)
}

func TestBudgetStopsARunAndTheNextGoesOn(t *testing.T) {
	f := newFixture(t, "de", many(12))
	f.Budget = 1000
	first := f.run()
	assert.Contains(t, first.Stopped, "budget of 1000")
	assert.NotEmpty(t, first.Translated)
	assert.LessOrEqual(t, first.Usage.Tokens(), f.Budget)
	assert.Equal(t, 12, len(first.Translated)+first.Pending)
	f.Budget = 0
	f.run()
	assert.Len(t, f.gateway.Take(), 12)
	f.settled()
}

func TestDryRunEstimatesAndChangesNothing(t *testing.T) {
	f := newFixture(t, "de,ja", many(3))
	before := f.snapshot()
	f.DryRun = true
	dry := f.run()
	assert.Empty(t, f.sent())
	assert.Equal(t, before, f.snapshot())
	f.DryRun = false
	wet := f.run()
	assert.Equal(t, wet.Translated, dry.Translated)
	assert.Equal(t, wet.Usage.Requests, dry.Estimate.Requests)
	assert.InEpsilon(t, wet.Usage.Tokens(), dry.Estimate.Tokens(), 0.1)
}
