// Package gatewaytest has a loopback fake of a gateway that speaks the Anthropic Messages API, and can misbehave.
package gatewaytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
)

// Key is the one key that the fake takes.
const Key = "fake-gateway-key"

// Request is what the fake was asked.
type Request struct {
	Model, System, Text string
	At                  time.Time
}

// Response is what the fake answers. The zero value, but for Text, is a whole answer.
type Response struct {
	Text string
	// Status, if set, is sent in place of a stream, with the header RetryAfter and the error message Message.
	Status              int
	RetryAfter, Message string
	// StopReason is end_turn by default. Drop ends the stream without one.
	StopReason string
	Drop       bool
}

// Gateway is the fake.
type Gateway struct {
	URL string

	mu            sync.Mutex
	misbehave     func(Request, *Response)
	requests      []Request
	running, peak int
}

var latin = regexp.MustCompile(`[A-Za-z]+`)

// Translate is the fake's translation: each word in Latin letters is spelled in Cyrillic ones.
func Translate(text string) string {
	return latin.ReplaceAllStringFunc(text, func(word string) string {
		return strings.Map(func(r rune) rune { return 'а' + (r | 0x20) - 'a' }, word)
	})
}

// New serves until the test ends.
func New(t testing.TB) *Gateway {
	g := &Gateway{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", g.serve)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

// Env is the variables that point the product at the fake.
func (g *Gateway) Env() map[string]string {
	return map[string]string{config.EnvTranslateBaseURL: g.URL, config.EnvTranslateAPIKey: Key}
}

// Misbehave has each later response passed through change, which may be nil, and may be called concurrently.
func (g *Gateway) Misbehave(change func(Request, *Response)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.misbehave = change
}

// Take returns the requests since it was last called.
func (g *Gateway) Take() []Request {
	g.mu.Lock()
	defer g.mu.Unlock()
	requests := g.requests
	g.requests = nil
	return requests
}

// Peak is the most requests that it has served at once.
func (g *Gateway) Peak() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.peak
}

type block struct{ Text string }

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":"api_error","message":%q}}`, message)
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Model     string
		Stream    bool
		MaxTokens int `json:"max_tokens"`
		System    []block
		Messages  []struct{ Content []block }
	}
	if key := r.Header.Get("X-Api-Key"); key != Key || r.Header.Get("Authorization") != "" {
		refuse(w, http.StatusUnauthorized, "invalid x-api-key "+key)
		return
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || !body.Stream || body.MaxTokens < 1 || len(body.Messages) != 1 {
		refuse(w, http.StatusBadRequest, "expected one streamed message")
		return
	}
	request := Request{Model: body.Model, Text: body.Messages[0].Content[0].Text, At: time.Now()}
	for _, part := range body.System {
		request.System += part.Text + "\n"
	}
	g.mu.Lock()
	g.requests, g.running = append(g.requests, request), g.running+1
	g.peak = max(g.peak, g.running)
	misbehave := g.misbehave
	g.mu.Unlock()
	response := Response{Text: Translate(request.Text)}
	if misbehave != nil {
		misbehave(request, &response)
	}
	g.mu.Lock()
	g.running--
	g.mu.Unlock()
	if response.Status != 0 {
		w.Header().Set("Retry-After", response.RetryAfter)
		refuse(w, response.Status, cmp.Or(response.Message, http.StatusText(response.Status)))
		return
	}
	stream(w, request, response)
}

func stream(w http.ResponseWriter, request Request, response Response) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event, format string, args ...any) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event, event, fmt.Sprintf(format, args...))
	}
	send("message_start", `,"message":{"id":"msg_1","type":"message","role":"assistant","content":[],"usage":{"input_tokens":%d,"output_tokens":1}}`,
		len(request.System+request.Text)/4)
	send("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
	send("ping", "")
	for chunk := range slices.Chunk([]rune(response.Text), 700) {
		text, _ := json.Marshal(string(chunk))
		send("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":%s}`, text)
	}
	if response.Drop {
		return
	}
	send("content_block_stop", `,"index":0`)
	send("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, cmp.Or(response.StopReason, "end_turn"), len(response.Text)/4)
	send("message_stop", "")
}
