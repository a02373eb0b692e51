package notify

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/deliver/notify/notifytest"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

func TestSlackNeverHasToSplitAMessage(t *testing.T) {
	slack := notifytest.NewSlack(t)
	t.Setenv(EnvSlack, slack.URL)
	secret.Add("sesame")
	block := message.Block(strings.Repeat(strings.Repeat("log ", 60)+"\n", 40))
	lines := slices.Concat([]message.Line{block}, slices.Repeat([]message.Line{{{Text: "sesame"}}}, 2000))
	_, err := Post(t.Context(), message.Message{Title: "title", Lines: lines, Footer: []message.Line{message.Text("footer")}}, Configured())
	require.NoError(t, err)
	require.Len(t, slack.Messages(), 1)
	require.Contains(t, slack.Messages()[0], mrkdwn(block))
	require.Regexp(t, `… and \d+ more\nfooter$`, slack.Messages()[0])
}
