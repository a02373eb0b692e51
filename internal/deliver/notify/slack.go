package notify

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

// The variables that hold the Slack webhook. The first that is set is used.
const (
	EnvSlack       = "SLACK_WEBHOOK_URL"
	EnvSlackLegacy = "CANARY_SLACK_WEBHOOK"
)

// Slack splits a text of over about 4,000 characters into several messages, even in the middle of a code block.
// These limits are in bytes, of which a text never has fewer than characters.
const (
	maxMessage = 3900
	maxTitle   = 1000
	maxFooter  = 1400
	maxBlock   = 1800
)

// Message is a Slack message in mrkdwn. Outside text goes in only through Text, Code, Block or Link.
type Message struct {
	Title string `json:"title"`
	// Lines come worst news first: those that do not fit are dropped from the end, and counted.
	Lines []string `json:"lines,omitempty"`
	// Footer has room of its own, however many lines there are.
	Footer []string `json:"footer,omitempty"`
}

// String is the text that is posted.
func (m Message) String() string {
	title, footer := fit(strings.Split(m.Title, "\n"), maxTitle), fit(m.Footer, maxFooter)
	lines := fit(m.Lines, maxMessage-len(title)-len(footer))
	return strings.TrimSpace(title + lines + footer)
}

// fit keeps whole lines, so that it cuts no entity, link or code span.
func fit(lines []string, room int) string {
	const reserve = 40
	var text strings.Builder
	for i, line := range lines {
		// A mask can be longer than its secret, so the line is measured after masking.
		if line = secret.Redact(line); text.Len()+len(line) > room-reserve {
			fmt.Fprintf(&text, "… and %d more\n", len(lines)-i)
			break
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

// Text is outside text as one short line that can mention nobody and hide no link.
func Text(text string) string { return slackutilsx.EscapeMessage(excerpt.Line(text)) }

// Code is Text in a code span, in which Slack applies no formatting either.
func Code(text string) string { return "`" + strings.ReplaceAll(Text(text), "`", "'") + "`" }

// Block is the last lines of a log, as a code block.
func Block(log string) string {
	text := ""
	for n := 12; n > 0 && (text == "" || len(text) > maxBlock); n-- {
		text = slackutilsx.EscapeMessage(excerpt.Tail(log, n))
	}
	return "```\n" + strings.ReplaceAll(text, "`", "'") + "\n```"
}

// Link is a labelled link.
func Link(address, label string) string {
	return "<" + strings.ReplaceAll(Text(address), "|", "%7C") + "|" + Text(label) + ">"
}

func slackWebhook() (name, address string) {
	current, legacy := secret.Get(EnvSlack), secret.Get(EnvSlackLegacy)
	name, address = EnvSlack, current
	if current == "" && legacy != "" {
		name, address = EnvSlackLegacy, legacy
	}
	// An error page may quote the path alone.
	if u, err := url.Parse(address); err == nil && len(u.Path) >= 20 {
		secret.Add(u.Path)
	}
	return name, address
}

// HasSlack reports whether this process's environment names a webhook.
func HasSlack() bool {
	_, address := slackWebhook()
	return address != ""
}

// CheckSlack reports what is wrong with the webhook's setting, without contacting it.
func CheckSlack() error { return checkURL(slackWebhook()) }

// PostSlack posts to the environment's webhook. Its errors never hold the URL.
func PostSlack(ctx context.Context, m Message) error {
	name, address := slackWebhook()
	if err := checkURL(name, address); err != nil {
		return withoutURL("Slack", err)
	}
	return withoutURL("Slack", slack.PostWebhookCustomHTTPContext(ctx, address, strictClient, &slack.WebhookMessage{Text: m.String()}))
}
