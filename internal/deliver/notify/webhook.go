package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

// EnvWebhook is the variable that holds the URL of a service that takes messages as JSON.
const EnvWebhook = "CANARY_WEBHOOK_URL"

var webhookChannel = Channel{Name: "webhook", Vars: []string{EnvWebhook}, Purpose: "a URL that is sent each message as JSON", post: postWebhook}

// webhookBody is the JSON that the webhook receives. Users depend on its fields: add to them, but do not rename or remove any.
type webhookBody struct {
	Schema  int            `json:"schema"`
	Project string         `json:"project,omitempty"`
	Job     string         `json:"job,omitempty"`
	Run     string         `json:"run,omitempty"`
	Status  message.Status `json:"status"`
	Title   string         `json:"title"`
	Lines   []string       `json:"lines"`
	Footer  []string       `json:"footer"`
}

func postWebhook(ctx context.Context, address string, m message.Message) error {
	body, err := json.Marshal(webhookBody{
		Schema: 1, Project: m.Project, Job: m.Job, Run: m.Run, Status: m.Status, Title: secret.Redact(m.Title), Lines: plainText(m.Lines), Footer: plainText(m.Footer),
	})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := successOnlyClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func plainText(lines []message.Line) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = secret.Redact(line.String())
	}
	return texts
}
