// Package gateway asks a model through the Anthropic Messages API, streamed, within a budget of tokens.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

const (
	// idleTimeout is how long a stream may go without an event.
	idleTimeout = 3 * time.Minute
	maxWait     = 15 * time.Minute
	// After this many requests in a row have used up their retries, the gateway counts as down.
	maxOutages = 8
)

// ErrStop marks an error that ends the whole run, because every further request would fail too.
var ErrStop = errors.New("stopped")

// Limits bounds a client.
type Limits struct {
	// MaxTokens limits one answer. Budget limits the input and output of all requests together, unless it is 0.
	MaxTokens, Budget int64
	MaxRetries        int
	// Backoff is the first wait before a retry, when the gateway names none.
	Backoff time.Duration
}

// Usage counts what was used.
type Usage struct {
	Requests     int   `json:"requests"`
	InputTokens  int64 `json:"inputTokens"`
	OutputTokens int64 `json:"outputTokens"`
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.Requests, u.InputTokens, u.OutputTokens = u.Requests+other.Requests, u.InputTokens+other.InputTokens, u.OutputTokens+other.OutputTokens
}

// Tokens is input and output together.
func (u Usage) Tokens() int64 { return u.InputTokens + u.OutputTokens }

// Question is one request.
type Question struct {
	Model string
	// System is the same for many questions, and may be cached. Note is for this one.
	System, Note, Text string
	// Estimate is set aside from the budget while the request runs.
	Estimate Usage
}

// Reply is the model's answer. Truncated is true if it ended before the model had finished.
type Reply struct {
	Text      string
	Truncated bool
	Usage
}

// Client is safe for concurrent use.
type Client struct {
	api    anthropic.Client
	limits Limits

	mu       sync.Mutex
	released *sync.Cond // signals that a reservation has ended
	spent    Usage
	reserved int64
	// notBefore delays every request, because a Retry-After header applies to the API key as a whole.
	notBefore time.Time
	outages   int
	// unknownModel holds, for each model, the errors of its latest unbroken series of 403 and 404 answers.
	unknownModel map[string][]error
}

// New reads the gateway's address and key from the environment. What is already spent counts against the budget.
func New(limits Limits, spent Usage) (*Client, error) {
	key, base := secret.Get(config.EnvTranslateAPIKey), secret.Get(config.EnvTranslateBaseURL)
	if key == "" || base == "" {
		return nil, usage.Errorf("set %s and %s to a gateway that speaks the Anthropic Messages API, or use --dry-run",
			config.EnvTranslateBaseURL, config.EnvTranslateAPIKey)
	}
	secret.AddURL(base)
	if u, err := url.Parse(base); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, usage.Errorf("%s is not an http or https URL", config.EnvTranslateBaseURL)
	}
	for _, suffix := range []string{"/", "/messages", "/v1"} {
		base = strings.TrimSuffix(base, suffix)
	}
	// A redirect would take the key along to another host.
	noRedirects := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return errRedirect }}
	c := &Client{limits: limits, spent: spent, unknownModel: map[string][]error{}, api: anthropic.NewClient(
		option.WithoutEnvironmentDefaults(), option.WithBaseURL(base), option.WithAPIKey(key), option.WithMaxRetries(0), option.WithHTTPClient(noRedirects),
	)}
	c.released = sync.NewCond(&c.mu)
	return c, nil
}

// Credentials lists the secrets that the gateway is sent, and so could repeat in an answer: the key, and any password
// in the address. A value of under six characters is left out, since ordinary words would match it.
func Credentials() []string {
	values := []string{secret.Get(config.EnvTranslateAPIKey)}
	if address, err := url.Parse(secret.Get(config.EnvTranslateBaseURL)); err == nil {
		password, _ := address.User.Password()
		values = append(values, password)
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < 6 })
}

var errRedirect = errors.New("the gateway redirects; set " + config.EnvTranslateBaseURL + " to its final address")

// Spent is all that has been used.
func (c *Client) Spent() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.spent
}

// Ask sends a question, and retries after a rate limit, a server error or a broken stream. The usage in the reply counts
// every attempt, even when Ask fails.
func (c *Client) Ask(ctx context.Context, q Question) (Reply, error) {
	var used Usage
	for attempt := 0; ; attempt++ {
		if err := c.reserve(ctx, q); err != nil {
			return Reply{Usage: used}, err
		}
		reply, err := c.stream(ctx, q)
		used.Add(reply.Usage)
		f := classify(err)
		c.recordAttempt(q, reply.Usage, f)
		switch reply.Usage = used; {
		case err == nil || ctx.Err() == nil && !f.transient:
			return reply, c.countOutage(f.err, false)
		case ctx.Err() != nil:
			return reply, ctx.Err()
		case attempt >= c.limits.MaxRetries:
			return reply, c.countOutage(fmt.Errorf("%w, after %d retries", f.err, attempt), true)
		}
		if f.after == 0 {
			if err := sleep(ctx, min(c.limits.Backoff<<min(attempt, 16), 30*time.Second)); err != nil {
				return reply, err
			}
		}
	}
}

// reserve waits until any Retry-After has passed and the budget has room, and then sets the question's estimate aside.
func (c *Client) reserve(ctx context.Context, q Question) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// An unknown model fails only its own requests, so this error is not an ErrStop.
	if errs := c.unknownModel[q.Model]; len(errs) >= maxOutages {
		return errs[0]
	}
	estimate := q.Estimate.Tokens()
	for ctx.Err() == nil {
		switch pause, budget := time.Until(c.notBefore), c.limits.Budget; {
		case budget > 0 && c.spent.Tokens()+estimate > budget:
			return fmt.Errorf("%w: the budget of %d tokens does not cover the next request; run again to go on", ErrStop, budget)
		case pause > 0:
			c.mu.Unlock()
			_ = sleep(ctx, pause)
			c.mu.Lock()
		case budget > 0 && c.spent.Tokens()+c.reserved+estimate > budget:
			c.released.Wait()
		default:
			c.reserved += estimate
			return nil
		}
	}
	return ctx.Err()
}

// recordAttempt replaces the reservation with what the attempt used, and notes any Retry-After or unknown model.
func (c *Client) recordAttempt(q Question, used Usage, f failure) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unknownModel[q.Model] = append(c.unknownModel[q.Model], f.err); !f.unknownModel {
		delete(c.unknownModel, q.Model)
	}
	c.reserved -= q.Estimate.Tokens()
	c.spent.Add(used)
	if until := time.Now().Add(f.after); until.After(c.notBefore) {
		c.notBefore = until
	}
	c.released.Broadcast()
}

// countOutage returns err, as an ErrStop once maxOutages requests in a row have used up their retries.
func (c *Client) countOutage(err error, outage bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outages++; !outage {
		c.outages = 0
	}
	if c.outages >= maxOutages {
		return fmt.Errorf("%w: %d requests in a row failed: %w", ErrStop, maxOutages, err)
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
