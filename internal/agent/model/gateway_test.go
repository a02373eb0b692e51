package model

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnthropicsAnswersAreToldApart(t *testing.T) {
	invalid := func(message string) string {
		return `{"type":"error","error":{"type":"invalid_request_error","message":"` + message + `"}}`
	}
	for _, c := range []struct {
		status       int
		answer, kind string
	}{
		{400, invalid("Your credit balance is too low to access the Anthropic API."), "quota"},
		{400, invalid("You have reached your specified API usage limits."), "quota"},
		{400, invalid("You have reached your specified workspace API usage limits."), "quota"},
		{400, invalid("max_tokens: Field required"), "rejected"},
		{402, "", "quota"},
		{200, `{"stop_reason":"refusal"}`, "rejected"},
		{200, "event: message_delta\ndata: {\"delta\":{\"stop_reason\":\"refusal\"}}\n\n", "rejected"},
		{200, `{"stop_reason":"end_turn","content":[{"text":"refusal: your credit balance is too low"}]}`, ""},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.answer)
		}))
		t.Setenv("CANARY_LLM_BASE_URL", server.URL)
		t.Setenv("CANARY_LLM_API_KEY", "a-gateway-key")
		gateway, err := GatewayFromEnv()
		require.NoError(t, err)
		status, _, answer, err := gateway.ask(httptest.NewRequest(http.MethodPost, "/v1/messages", nil), nil)
		server.Close()
		require.NoError(t, err)
		kind, _, _ := strings.Cut(refusalOf(status, answer), ":")
		assert.Equal(t, c.kind, kind, c.answer)
	}
}
