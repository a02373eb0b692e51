package notify

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/deliver/notify/notifytest"
)

func TestTheWebhookGetsPlainTextAndNoSecret(t *testing.T) {
	slack, hook := notifytest.NewSlack(t), notifytest.NewWebhook(t)
	t.Setenv(EnvSlack, slack.URL)
	t.Setenv(EnvWebhook, hook.URL)
	require.Equal(t, []string{"Slack", "webhook"}, Configured())
	_, err := Post(t.Context(), message.Message{
		Status: message.Broken, Title: "BROKE: pi", Job: "canary", Run: "r1",
		Lines:  []message.Line{message.Format("%s %s said %s", message.Icon(message.Broken), message.Bold("pi"), message.Code(`"<b>" %s `+slack.URL))},
		Footer: []message.Line{message.Link("http://ui/r1", "open")},
	}, []string{"webhook"})
	require.NoError(t, err)
	assert.Empty(t, slack.Messages())
	require.Len(t, hook.Bodies(), 1)
	assert.JSONEq(t, `{"schema": 1, "job": "canary", "run": "r1", "status": "broken", "title": "BROKE: pi",
		"lines": ["pi said \"<b>\" %s [redacted]"], "footer": ["open: http://ui/r1"]}`, hook.Bodies()[0])
}

func TestAPostIsRetriedWhileAnyChannelMayTakeIt(t *testing.T) {
	slack, hook := notifytest.NewSlack(t), notifytest.NewWebhook(t)
	t.Setenv(EnvSlack, slack.URL)
	t.Setenv(EnvWebhook, hook.URL)
	slack.Fail(notifytest.Fault{Status: 410}, notifytest.Fault{Status: 410})
	hook.Fail(notifytest.Fault{Status: 429, RetryAfter: "7"})

	failed, err := Post(t.Context(), message.Message{Title: "news"}, Configured())
	assert.Equal(t, []string{"Slack", "webhook"}, failed)
	assert.Regexp(t, "^Slack: answered 410.*; webhook: answered 429", err)
	after, retryable := Retry(err)
	assert.True(t, retryable)
	assert.Equal(t, 7*time.Second, after)

	failed, err = Post(t.Context(), message.Message{Title: "news"}, failed)
	assert.Equal(t, []string{"Slack"}, failed)
	_, retryable = Retry(err)
	assert.False(t, retryable)
	assert.Len(t, hook.Bodies(), 1)
}
