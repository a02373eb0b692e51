package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
)

const gatewayKey = "planted-gateway-5e1f0c77"

var (
	askedTask = regexp.MustCompile(`Do task (\w+)\.`)
	askedCall = regexp.MustCompile(`Call (\w+) with (.*)`)
)

// liveModel is a gateway whose model knows no script: it reads the prompt, and makes the calls that it lists.
type liveModel struct {
	// reword changes a call's arguments in the nth task, counted from 1. An empty answer leaves the call out.
	reword func(nth int, args string) string
	// status, if set, refuses every request.
	status int

	mu    sync.Mutex
	tasks map[string]*model.Session
}

func (m *liveModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if status := m.status; status != 0 || key != gatewayKey {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(max(status, http.StatusBadRequest))
		_, _ = fmt.Fprintf(w, `{"error": {"message": "no service for the key %s"}}`, key)
		return
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	m.task(promptIn(gjson.ParseBytes(body))).ServeHTTP(w, r)
}

func promptIn(value gjson.Result) (prompt string) {
	if value.Type != gjson.JSON {
		if askedCall.MatchString(value.Str) && askedTask.MatchString(value.Str) {
			return value.Str
		}
		return ""
	}
	value.ForEach(func(_, inner gjson.Result) bool {
		prompt = promptIn(inner)
		return prompt == ""
	})
	return prompt
}

func (m *liveModel) task(prompt string) *model.Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	token := askedTask.FindString(prompt)
	if token == "" {
		return model.NewSession(model.Options{})
	}
	if m.tasks[token] == nil {
		thread := model.Thread{Token: token}
		for _, call := range askedCall.FindAllStringSubmatch(prompt, -1) {
			if m.reword != nil {
				call[2] = m.reword(len(m.tasks)+1, call[2])
			}
			if call[2] != "" {
				thread.Turns = append(thread.Turns, []model.Step{{Nonce: probe.Nonce(), Forms: []model.Call{{Name: call[1], Args: call[2]}}}})
			}
		}
		m.tasks[token] = model.NewSession(model.Options{Script: model.Script{Threads: []model.Thread{thread}}})
	}
	return m.tasks[token]
}

// live points the project at a gateway on loopback.
func (p *project) live(m *liveModel) *project {
	m.tasks = map[string]*model.Session{}
	server := httptest.NewServer(m)
	p.t.Cleanup(server.Close)
	p.env = append(p.env, "CANARY_LLM_BASE_URL="+server.URL, "CANARY_LLM_API_KEY="+gatewayKey)
	return p
}

func TestALiveModelOnThreeWires(t *testing.T) {
	t.Parallel()
	run := newProject(t).live(&liveModel{}).run(0, "--model", "live", "--cli", pinned("claude", "codex", "pi"), "--probe", "shell,read")
	require.Len(t, run.CLIs, 3)
	for _, row := range run.CLIs {
		requirePassed(t, row)
		assert.Positive(t, row.Tokens.Input, row.Name)
		assert.Positive(t, row.Tokens.Output, row.Name)
	}
}

func TestALiveModelThatDoesNotDoAsItIsTold(t *testing.T) {
	t.Parallel()
	refuses := func(times int) func(int, string) string {
		return func(nth int, args string) string {
			if nth <= times && strings.Contains(args, probe.Marker) {
				return ""
			}
			return args
		}
	}
	for name, c := range map[string]struct {
		reword         func(int, string) string
		want           string
		code, launches int
	}{
		"refuses twice":    {refuses(2), "PASS", 0, 3},
		"always refuses":   {refuses(99), "INCONCLUSIVE call_not_made", 3, 3},
		"goes another way": {func(_ int, args string) string { return strings.ReplaceAll(args, probe.Marker, "") }, "INCONCLUSIVE reached_another_way", 3, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := newProject(t).live(&liveModel{reword: c.reword}).run(c.code, "--model", "live", "--cli", pinned("claude"), "--probe", "shell")
			assert.Equal(t, map[string]string{"shell": c.want}, cells(run.CLIs[0]))
			launches, err := evidence.Launches(run.Dir, run.CLIs[0].Case)
			require.NoError(t, err)
			assert.Len(t, launches, c.launches)
		})
	}
}

func TestAGatewayThatRefusesIsAnErrorWithItsCause(t *testing.T) {
	t.Parallel()
	for status, reason := range map[int]string{401: "auth", 402: "quota", 400: "rejected"} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			run := newProject(t).live(&liveModel{status: status}).run(3, "--model", "live", "--cli", pinned("claude"), "--probe", "shell")
			assert.Equal(t, map[string]string{"shell": "ERROR " + reason}, cells(run.CLIs[0]))
			assert.Equal(t, fmt.Sprintf("the gateway answered %d: no service for the key [redacted]", status), run.CLIs[0].Probes[0].Detail)
		})
	}
}
