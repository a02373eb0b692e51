package notifytest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

// Webhook is a service that takes JSON.
type Webhook struct {
	faults
	// URL is the value for CANARY_WEBHOOK_URL.
	URL    string
	bodies []string
}

// NewWebhook starts a fake webhook that runs until the test ends.
func NewWebhook(t testing.TB) *Webhook {
	const path = "/hooks/another-fake-secret"
	h, mux := &Webhook{}, http.NewServeMux()
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Content-Type") != "application/json" || !json.Valid(body) {
			http.Error(w, "not JSON", http.StatusUnsupportedMediaType)
			return
		}
		h.bodies = append(h.bodies, string(body))
		w.WriteHeader(http.StatusNoContent)
	})
	server := httptest.NewServer(h.middleware(mux))
	t.Cleanup(server.Close)
	h.URL = server.URL + path
	return h
}

// Bodies are the documents that were accepted, oldest first.
func (h *Webhook) Bodies() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.bodies)
}
