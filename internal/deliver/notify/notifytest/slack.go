package notifytest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"unicode/utf8"
)

// Slack is an incoming webhook.
type Slack struct {
	faults
	// URL is the value for SLACK_WEBHOOK_URL.
	URL      string
	messages []string
}

// NewSlack serves a webhook until the test ends.
func NewSlack(t testing.TB) *Slack {
	const path = "/services/T0000/B0000/fakewebhooksecret"
	s := &Slack{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+path, s.post)
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/help", http.StatusFound) })
	mux.HandleFunc("GET /help", func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewServer(s.middleware(mux))
	t.Cleanup(server.Close)
	s.URL = server.URL + path
	return s
}

func (s *Slack) post(w http.ResponseWriter, r *http.Request) {
	var message struct{ Text string }
	switch err := json.NewDecoder(r.Body).Decode(&message); {
	case err != nil:
		http.Error(w, "invalid_payload", http.StatusBadRequest)
	case message.Text == "":
		http.Error(w, "no_text", http.StatusBadRequest)
	case utf8.RuneCountInString(message.Text) > 13_000:
		http.Error(w, "msg_too_long", http.StatusBadRequest)
	default:
		// Slack shows a long text as several messages.
		for part := range slices.Chunk([]rune(message.Text), 4000) {
			s.messages = append(s.messages, string(part))
		}
		_, _ = io.WriteString(w, "ok")
	}
}

// Messages are the texts that were accepted, oldest first.
func (s *Slack) Messages() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}
