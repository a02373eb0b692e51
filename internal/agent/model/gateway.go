package model

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

const (
	maxAnswer = 32 << 20
	// maxLiveRequests caps what a CLI that loops can spend in one launch.
	maxLiveRequests = 200
)

// Gateway is a real model's address and key. The key is added here, outside the sandbox.
type Gateway struct {
	base *url.URL
	key  string
}

// GatewayFromEnv reads CANARY_LLM_BASE_URL and CANARY_LLM_API_KEY.
func GatewayFromEnv() (*Gateway, error) {
	address, key := strings.TrimSpace(os.Getenv("CANARY_LLM_BASE_URL")), secret.Get("CANARY_LLM_API_KEY")
	secret.AddURL(address)
	// Strip /v1, since the paths of the CLIs' requests already start with it.
	base, err := url.Parse(strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1"))
	switch {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, fmt.Errorf("a live model needs CANARY_LLM_BASE_URL, the gateway's http or https address")
	case key == "":
		return nil, fmt.Errorf("a live model needs CANARY_LLM_API_KEY")
	}
	return &Gateway{base: base, key: key}, nil
}

var turnPath = regexp.MustCompile(`^(/v1(beta)?)?/(messages|chat/completions|responses|models/[\w.-]+:\w+)$`)

// gatewayClient follows no redirect, which could send the key to another host.
var gatewayClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// forward sends a completion request to the gateway. Any other gets 404, so that the sandbox cannot use the key on the rest of the
// gateway's API. The response is buffered, so that an echoed key is redacted before the sandbox sees it.
func (s *Session) forward(w http.ResponseWriter, r *http.Request, body []byte, turn bool) {
	if !turn || !turnPath.MatchString(r.URL.Path) {
		http.NotFound(w, r)
		return
	}
	status, kind, answer := http.StatusBadRequest, "text/plain", fmt.Sprintf("hookcanary allows one launch %d requests", maxLiveRequests)
	if s.Transcript().Requests <= maxLiveRequests {
		var err error
		if status, kind, answer, err = s.options.Gateway.ask(r, body); r.Context().Err() != nil {
			return
		} else if err != nil {
			status, kind, answer = http.StatusBadGateway, "text/plain", err.Error()
		}
	}
	answer = secret.Redact(answer)
	refusal := refusalOf(status, answer)
	used := usageOf(answer)
	s.mu.Lock()
	s.transcript.Refusal = refusal
	s.transcript.Tokens.Input += used.Input
	s.transcript.Tokens.Output += used.Output
	s.mu.Unlock()
	s.options.Event(cmp.Or(refusal, "the gateway answered"))
	w.Header().Set("Content-Type", kind)
	if status >= http.StatusBadRequest && status < http.StatusRequestTimeout {
		// A retry cannot fix these errors, but without this header claude retries for minutes.
		w.Header().Set("X-Should-Retry", "false")
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, answer)
}

func (g *Gateway) ask(r *http.Request, body []byte) (status int, kind, answer string, err error) {
	target := g.base.JoinPath(r.URL.Path)
	query := r.URL.Query()
	query.Del("key")
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return 0, "", "", err
	}
	for _, name := range []string{"Accept", "Content-Type", "User-Agent", "Anthropic-Version", "Anthropic-Beta", "Openai-Beta"} {
		if values := r.Header.Values(name); len(values) > 0 {
			request.Header[name] = values
		}
	}
	switch {
	case r.Header.Get("X-Goog-Api-Key") != "":
		request.Header.Set("X-Goog-Api-Key", g.key)
	case r.Header.Get("X-Api-Key") != "":
		request.Header.Set("X-Api-Key", g.key)
	default:
		request.Header.Set("Authorization", "Bearer "+g.key)
	}
	response, err := gatewayClient.Do(request)
	if err != nil {
		return 0, "", "", err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return response.StatusCode, response.Header.Get("Content-Type"), string(data), err
}

var creditMessage = regexp.MustCompile(`(?i)credit.balance.(is.)?too.low|reached your specified.*usage limits`)

// OutOfCredit reports whether an error answer says that the account has no credit left or has reached its spend
// limit. Anthropic sends both with status 400, so only the message tells them from a malformed request.
func OutOfCredit(status int, answer string) bool {
	return status == http.StatusPaymentRequired || status == http.StatusBadRequest && creditMessage.MatchString(answer)
}

// declined reports whether the model ended its answer with Anthropic's stop reason "refusal".
func declined(answer string) bool {
	return slices.ContainsFunc(documentsOf(answer), func(document string) bool {
		return gjson.Get(document, "stop_reason").Str == "refusal" || gjson.Get(document, "delta.stop_reason").Str == "refusal"
	})
}

// refusalOf says why a request got no usable answer, or is empty if it got one. The text starts with the kind of
// refusal: auth, quota, rejected or gateway.
func refusalOf(status int, answer string) string {
	kind := "rejected"
	switch {
	case status < http.StatusMultipleChoices && declined(answer):
		return "rejected: the model declined to answer (stop reason: refusal)"
	case status < http.StatusMultipleChoices:
		return ""
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		kind = "auth"
	case OutOfCredit(status, answer) || status == http.StatusTooManyRequests:
		kind = "quota"
	case status >= http.StatusInternalServerError:
		kind = "gateway"
	}
	return fmt.Sprintf("%s: the gateway answered %d: %s", kind, status, excerpt.Line(cmp.Or(gjson.Get(answer, "error.message").Str, answer)))
}

// documentsOf lists the JSON documents that an answer may hold: itself, or each event of a stream.
func documentsOf(answer string) []string {
	documents := []string{answer}
	for line := range strings.Lines(answer) {
		if data, ok := strings.CutPrefix(line, "data:"); ok {
			documents = append(documents, data)
		}
	}
	return documents
}

// usageOf reads the token counts from an answer in any wire format. A stream reports running totals, so the largest counts.
func usageOf(answer string) result.Usage {
	var used result.Usage
	for _, document := range documentsOf(answer) {
		for _, u := range gjson.GetMany(document, "usage", "message.usage", "response.usage", "usageMetadata") {
			sum := func(keys ...string) (n int64) {
				for _, key := range keys {
					n += u.Get(key).Int()
				}
				return n
			}
			used.Input = max(used.Input, sum("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "prompt_tokens", "promptTokenCount"))
			used.Output = max(used.Output, sum("output_tokens", "completion_tokens", "candidatesTokenCount"))
		}
	}
	return used
}
