package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

// errDeclined is not retried, because a model that declines a text declines it again.
var errDeclined = errors.New("the model declined to translate it (stop reason: refusal); try another model")

// stream makes one attempt.
func (c *Client) stream(ctx context.Context, q Question) (Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(idleTimeout, func() { cancel(fmt.Errorf("nothing came for %s", idleTimeout)) })
	defer watchdog.Stop()
	system := []anthropic.TextBlockParam{{Text: q.System, CacheControl: anthropic.NewCacheControlEphemeralParam()}}
	if q.Note != "" {
		system = append(system, anthropic.TextBlockParam{Text: q.Note})
	}
	events := c.api.Messages.NewStreaming(ctx, anthropic.MessageNewParams{
		Model: q.Model, MaxTokens: c.limits.MaxTokens, System: system,
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(q.Text))},
	})
	defer func() { _ = events.Close() }()
	reply := Reply{Usage: Usage{Requests: 1}}
	var text strings.Builder
	var stop anthropic.StopReason
	for events.Next() {
		watchdog.Reset(idleTimeout)
		switch event := events.Current(); event.Type {
		case "message_start":
			u := event.Message.Usage
			reply.InputTokens = u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens
		case "content_block_delta":
			text.WriteString(event.Delta.Text)
		case "message_delta":
			u := event.Usage
			stop, reply.OutputTokens = event.Delta.StopReason, u.OutputTokens
			reply.InputTokens = max(reply.InputTokens, u.InputTokens+u.CacheCreationInputTokens+u.CacheReadInputTokens)
		}
	}
	reply.Text, reply.Truncated = text.String(), stop != anthropic.StopReasonEndTurn
	// If the gateway reported no usage, an estimate is charged, so that the budget still holds.
	if reply.Text != "" && reply.InputTokens == 0 {
		reply.InputTokens = q.Estimate.InputTokens
	}
	if reply.OutputTokens == 0 {
		reply.OutputTokens = int64(len(reply.Text) / 4)
	}
	switch {
	case stop == anthropic.StopReasonRefusal:
		return reply, errDeclined
	case stop != "":
		return reply, nil
	case ctx.Err() != nil:
		return reply, context.Cause(ctx)
	case events.Err() != nil:
		return reply, events.Err()
	}
	return reply, errors.New("the stream ended before the answer did")
}

// failure is what an error means for the next attempt. Its err holds no URL and no secret.
type failure struct {
	err       error
	transient bool
	after     time.Duration
	// unknownModel is true if the gateway has no such model, or no such path.
	unknownModel bool
}

func classify(err error) failure {
	var apiError *anthropic.Error
	var transport *url.Error
	switch {
	case err == nil:
		return failure{}
	case errors.Is(err, errDeclined):
		return failure{err: err}
	case errors.Is(err, errRedirect):
		return failure{err: fmt.Errorf("%w: %w", ErrStop, errRedirect)}
	case errors.As(err, &transport):
		return failure{err: errors.New("the gateway cannot be reached: " + excerpt.Line(transport.Err.Error())), transient: true}
	case !errors.As(err, &apiError) || apiError.StatusCode < 400:
		return failure{err: errors.New("the gateway failed: " + excerpt.Line(err.Error())), transient: true}
	}
	status := apiError.StatusCode
	f := failure{err: errors.New(excerpt.Line(fmt.Sprintf("the gateway answered %d %s", status, gjson.Get(apiError.RawJSON(), "error.message").String())))}
	header := apiError.Response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		f.after = time.Duration(min(seconds, 1e6) * float64(time.Second))
	} else if date, err := http.ParseTime(header); err == nil {
		f.after = max(0, time.Until(date))
	}
	switch {
	case model.OutOfCredit(status, apiError.RawJSON()):
		return failure{err: fmt.Errorf("%w: %w; add credit or raise the spend limit for %s", ErrStop, f.err, config.EnvTranslateAPIKey)}
	case status == http.StatusUnauthorized:
		return failure{err: fmt.Errorf("%w: %w; check %s", ErrStop, f.err, config.EnvTranslateAPIKey)}
	case f.after > maxWait:
		return failure{err: fmt.Errorf("%w: %w, and asks to wait %s", ErrStop, f.err, f.after.Round(time.Second))}
	}
	if f.unknownModel = status == http.StatusNotFound || status == http.StatusForbidden; f.unknownModel {
		f.err = fmt.Errorf("%w; check the model's name and %s", f.err, config.EnvTranslateBaseURL)
	}
	f.transient = status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status == http.StatusConflict
	return f
}
