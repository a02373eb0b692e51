package notify

import (
	"context"
	"fmt"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

// The variables that hold the Slack webhook. The first that is set is used.
const (
	EnvSlack       = "SLACK_WEBHOOK_URL"
	EnvSlackLegacy = "CANARY_SLACK_WEBHOOK"
)

// Slack splits a text of over about 4,000 characters into several messages, even in the middle of a code block. These limits
// count bytes, which is safe because a character is at least one byte.
const (
	maxMessage = 3900
	maxTitle   = 1000
	maxFooter  = 1400
	maxBlock   = 1800
)

var slackChannel = Channel{
	Name: "Slack", Vars: []string{EnvSlack, EnvSlackLegacy}, Purpose: "the Slack webhook (or " + EnvSlackLegacy + ")",
	post: func(ctx context.Context, address string, m message.Message) error {
		return slack.PostWebhookCustomHTTPContext(ctx, address, successOnlyClient, &slack.WebhookMessage{Text: SlackText(m)})
	},
}

var slackIcons = map[message.Status]string{
	message.Broken: ":red_circle:", message.Warning: ":warning:", message.Error: ":large_orange_circle:",
	message.Inconclusive: ":large_yellow_circle:", message.Resolved: ":white_check_mark:", message.Green: ":large_green_circle:",
	message.Neutral: ":white_circle:", message.Crashed: ":skull_and_crossbones:", message.Overdue: ":alarm_clock:",
	message.Explained: ":mag:", message.Findings: ":broom:", message.Incomplete: ":x:",
}

// SlackText is a message in Slack's mrkdwn, cut to fit one post. No text in it can mention anybody or hide a link.
func SlackText(m message.Message) string {
	heading := message.Line{{Style: message.IconStyle, Text: string(m.Status)}, {Text: " "}, {Style: message.BoldStyle, Text: m.Title}}
	if m.Project != "" {
		heading = message.Format("%s · %s", heading, message.Code(m.Project))
	}
	title, footer := fit([]message.Line{heading}, maxTitle), fit(m.Footer, maxFooter)
	return strings.TrimSpace(title + fit(m.Lines, maxMessage-len(title)-len(footer)) + footer)
}

// fit renders as many lines as there is room for. It keeps whole lines, so that it cuts no entity, link or code span.
func fit(lines []message.Line, room int) string {
	const reserve = 40
	var text strings.Builder
	for i := range lines {
		// "[redacted]" can be longer than the secret that it replaces, so the line is measured after redaction.
		line := secret.Redact(mrkdwn(lines[i]))
		if text.Len()+len(line) > room-reserve {
			fmt.Fprintf(&text, "… and %d more\n", len(lines)-i)
			break
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

func mrkdwn(line message.Line) string {
	var out strings.Builder
	for _, span := range line {
		text := slackutilsx.EscapeMessage(span.Text)
		switch span.Style {
		case message.IconStyle:
			text = slackIcons[message.Status(span.Text)]
		case message.BoldStyle:
			text = "*" + text + "*"
		case message.CodeStyle:
			text = "`" + strings.ReplaceAll(text, "`", "'") + "`"
		case message.BlockStyle:
			for n := message.BlockLines - 1; n > 0 && len(text) > maxBlock; n-- {
				text = slackutilsx.EscapeMessage(excerpt.Tail(span.Text, n))
			}
			text = "```\n" + strings.ReplaceAll(text, "`", "'") + "\n```"
		case message.LinkStyle:
			text = "<" + strings.ReplaceAll(slackutilsx.EscapeMessage(span.URL), "|", "%7C") + "|" + text + ">"
		}
		out.WriteString(text)
	}
	return out.String()
}
