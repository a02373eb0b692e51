package notify

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/deliver/notify/notifytest"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

func TestSlackNeverHasToSplitAMessage(t *testing.T) {
	slack := notifytest.NewSlack(t)
	t.Setenv(EnvSlack, slack.URL)
	secret.Add("sesame")
	block := Block(strings.Repeat(strings.Repeat("log ", 60)+"\n", 40))
	lines := slices.Concat([]string{block}, slices.Repeat([]string{"sesame"}, 2000))
	require.NoError(t, PostSlack(t.Context(), Message{Title: "title", Lines: lines, Footer: []string{"footer"}}))
	require.Len(t, slack.Messages(), 1)
	require.Contains(t, slack.Messages()[0], block)
	require.Regexp(t, `… and \d+ more\nfooter$`, slack.Messages()[0])
}
