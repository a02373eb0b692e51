package model

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func post(h http.Handler, path, body string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer dummy")
	h.ServeHTTP(answer, request)
	return answer
}

func oneCall() Options {
	step := Step{Nonce: "n1", Forms: []Call{{Name: "old", Args: `{}`}, {Name: "run", Args: `{"c":"a \"b\""}`}}}
	return Options{Script: Script{Threads: []Thread{{Token: "tok", Turns: [][]Step{{step}}}}}, Watch: []string{"s3cret"}}
}

// Each request is a format string. Its %s takes the history that follows the first message.
var wires = map[string]struct{ path, request, history string }{
	"anthropic": {
		"/v1/messages?beta=true", `{"stream":true,"tools":[{"name":"run"}],"messages":[{"role":"user","content":"tok"}%s]}`,
		`,{"role":"assistant","content":[{"type":"tool_use","id":"calln1","name":"run","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"calln1","content":[{"text":"s3cret"}]}]}`,
	},
	"chat": {
		"/v1/chat/completions", `{"stream":true,"tools":[{"function":{"name":"run"}}],"messages":[{"role":"user","content":"tok"}%s]}`,
		`,{"role":"assistant","tool_calls":[{"id":"calln1","function":{"name":"run"}}]},{"role":"tool","tool_call_id":"calln1","content":"s3cret"}`,
	},
	"responses": {
		"/v1/responses", `{"stream":true,"tools":[{"name":"run"}],"input":[{"role":"user","content":"tok"}%s]}`,
		`,{"type":"function_call","call_id":"calln1","name":"run"},{"type":"function_call_output","call_id":"calln1","output":"s3cret"}`,
	},
	"gemini": {
		"/v1beta/models/m:streamGenerateContent", `{"tools":[{"functionDeclarations":[{"name":"run"}]}],"contents":[{"role":"user","parts":[{"text":"tok"}]}%s]}`,
		`,{"role":"model","parts":[{"functionCall":{"name":"run","args":{"c":"a \"b\""}}}]},
		{"role":"user","parts":[{"functionResponse":{"name":"run","response":{"output":"s3cret"}}}]}`,
	},
}

func TestEachWireIssuesACallAndRecordsItsResult(t *testing.T) {
	for name, w := range wires {
		t.Run(name, func(t *testing.T) {
			s := NewSession(oneCall())
			side := post(s, w.path, strings.Replace(fmt.Sprintf(w.request, ""), `"tools"`, `"none"`, 1))
			assert.Contains(t, side.Body.String(), finalText, "a request without tools gets text")

			first := post(s, w.path, fmt.Sprintf(w.request, ""))
			assert.Equal(t, "text/event-stream", first.Header().Get("Content-Type"))
			assert.Contains(t, first.Body.String(), `"run"`, "the form that is advertised")
			for line := range strings.Lines(first.Body.String()) {
				if data, ok := strings.CutPrefix(line, "data: "); ok && data != "[DONE]\n" {
					assert.True(t, gjson.Valid(data), data)
				}
			}
			assert.Equal(t, len(first.Body.String()), post(s, w.path, fmt.Sprintf(w.request, "")).Body.Len(), "a repeated request gets the call again")

			assert.Contains(t, post(s, w.path, fmt.Sprintf(w.request, w.history)).Body.String(), finalText)
			transcript := s.Transcript()
			require.Len(t, transcript.Exchanges, 1)
			assert.Equal(t, new("s3cret"), transcript.Exchanges[0].Result)
			assert.Equal(t, []string{"run"}, transcript.Tools)
			assert.Equal(t, map[string]Sighting{"s3cret": {After: 1}}, transcript.Sightings)
		})
	}
}

func TestSideRequestsAreTolerated(t *testing.T) {
	s := NewSession(oneCall())
	assert.Equal(t, http.StatusOK, post(s, "/v1/messages/count_tokens", "{}").Code)
	assert.Equal(t, http.StatusNotFound, post(s, "/api/hello", "").Code)
	assert.Equal(t, http.StatusOK, post(s, "/v1/messages", "not JSON").Code)
	assert.Empty(t, s.Transcript().Exchanges)
}

func TestTheGatewayGetsTheKeyAndTheSandboxNever(t *testing.T) {
	const key = "sk-test-gateway-key"
	status, requests := http.StatusOK, 0
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests++
		assert.Equal(t, "/base/v1/chat/completions", r.URL.Path)
		assert.Equal(t, "Bearer "+key, r.Header.Get("Authorization"))
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"usage":{"prompt_tokens":7,"completion_tokens":3},"error":{"message":"saw %s"}}`, key)
	}))
	defer upstream.Close()
	t.Setenv("CANARY_LLM_BASE_URL", upstream.URL+"/base/v1/")
	t.Setenv("CANARY_LLM_API_KEY", key)
	options := oneCall()
	var err error
	options.Gateway, err = GatewayFromEnv()
	require.NoError(t, err)
	s := NewSession(options)

	assert.NotContains(t, post(s, "/v1/chat/completions", "{}").Body.String(), key)
	assert.Equal(t, result.Usage{Input: 7, Output: 3}, s.Transcript().Tokens)
	for _, path := range []string{"/key/generate", "/admin/messages", "/v1/../admin/messages"} {
		assert.Equal(t, http.StatusNotFound, post(s, path, "{}").Code, path)
	}
	assert.Equal(t, 1, requests)
	for code, kind := range map[int]string{401: "auth", 429: "quota", 400: "rejected", 503: "gateway"} {
		status = code
		post(s, "/v1/chat/completions", "{}")
		assert.Equal(t, fmt.Sprintf("%s: the gateway answered %d: saw %s", kind, code, secret.Redact(key)), s.Transcript().Refusal)
	}
}
