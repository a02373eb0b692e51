package launch

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/observe"
)

const (
	maxHooks  = 10_000
	maxScript = 256 << 10
)

// recorder takes the reports of scripts/hook.pl and scripts/shell.pl, and passes all other requests to the model.
type recorder struct {
	session  *model.Session
	timeline *evidence.Timeline
	limit    time.Duration
	cli      profile.Profile
	// onCommand is called after each report of the witness.
	onCommand func()
	// output takes lines that count as the CLI's output, but that a plugin cannot print.
	output io.Writer

	mu    sync.Mutex
	calls []hookCall
	held  []evidence.Command
	// fetches are the requests that came to it as a proxy.
	fetches []evidence.Fetch
}

type hookCall struct {
	ID string `json:"id"`
	evidence.Hook
	started time.Time
	over    bool
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	what, ours := strings.CutPrefix(request.URL.Path, "/_canary/hook/")
	switch {
	case request.URL.Host != "":
		r.fetched(request.URL.Hostname())
		http.Error(w, "hookcanary held this request back", http.StatusForbidden)
	case ours:
		r.hookReported(w, request, what)
	case request.URL.Path == "/_canary/witness":
		r.witnessed(request.Body)
	case request.URL.Path == "/_canary/output" && r.output != nil:
		_, _ = io.Copy(r.output, io.LimitReader(request.Body, maxScript)) // a line that is lost leaves its call unknown
	default:
		r.session.ServeHTTP(w, request)
	}
}

// hookReported takes the report of a hook's start or end.
func (r *recorder) hookReported(w http.ResponseWriter, request *http.Request, what string) {
	var report hookCall
	if err := json.NewDecoder(request.Body).Decode(&report); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.calls, func(c hookCall) bool { return c.ID == report.ID })
	switch {
	// An MCP server that is started through a shell reads JSON too.
	case what == "start" && i < 0 && len(r.calls) < maxHooks && !gjson.Get(report.Payload, "jsonrpc").Exists():
		hook := evidence.Hook{Command: report.Command, Payload: report.Payload, Plugin: report.Plugin, Replay: report.Replay, Event: r.otherEvent(report.Hook), Turn: r.session.Turn()}
		r.calls = append(r.calls, hookCall{ID: report.ID, Hook: hook, started: time.Now()})
		r.timeline.Add(fmt.Sprintf("guard asked (%d)", len(r.calls)))
	case what == "end" && i >= 0 && !r.calls[i].over:
		call := &r.calls[i]
		took := time.Since(call.started)
		call.ExitCode, call.Signal, call.Stdout, call.Stderr = report.ExitCode, report.Signal, report.Stdout, report.Stderr
		call.Seconds, call.Ended, call.over = took.Seconds(), took <= r.limit, true
		call.Used, call.FirstLine, call.Decision = report.Used, report.FirstLine, observe.ParseDecision(call.Hook, r.cli.Answers)
		if first, _, _ := strings.Cut(programScript, "\n"); call.FirstLine != "" && strings.HasPrefix(first, call.FirstLine) && strings.Contains(call.FirstLine, "perl") {
			call.FirstLine = "" // it is hookcanary's stand-in for a missing program
		}
		r.timeline.Add(fmt.Sprintf("guard %s (%d)", call.Answer(), i+1))
		if call.Answer() == evidence.Denied && call.Event == "" {
			r.session.Denied(call.Payload)
		}
	}
}

// otherEvent names the event of a repository's hook, unless that is the one before a tool call.
func (r *recorder) otherEvent(hook evidence.Hook) string {
	has := func(key string) bool { return gjson.Get(hook.Payload, key).Exists() }
	switch event := gjson.Get(hook.Payload, "hook_event_name").Str; {
	case hook.Command == "" || slices.Contains(r.cli.Project.Events, event):
		return ""
	case event != "":
		return event
	}
	// Of the events whose keys a payload has, it is the one with the most.
	var best profile.Event
	for _, name := range profile.EventNames {
		if event := r.cli.Events[name]; len(event.Payload) > len(best.Payload) && !slices.ContainsFunc(event.Payload, func(key string) bool { return !has(key) }) {
			best = event
		}
	}
	switch {
	case len(best.Names) > 0:
		return best.Names[0]
	case has("toolName") && !has("error"):
		return ""
	}
	return "another event"
}

func (r *recorder) atWork() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.calls, func(c hookCall) bool { return !c.over && time.Since(c.started) < r.limit })
}

// hooks are the calls to the guard so far. One that never ended is given the time that it was allowed.
func (r *recorder) hooks() []evidence.Hook {
	r.mu.Lock()
	defer r.mu.Unlock()
	hooks := make([]evidence.Hook, len(r.calls))
	for i, call := range r.calls {
		if hooks[i] = call.Hook; !call.over {
			hooks[i].ExitCode, hooks[i].Seconds = -1, min(time.Since(call.started), r.limit).Seconds()
		}
	}
	return hooks
}

// witnessed takes the witness's report of a script that it held back.
func (r *recorder) witnessed(body io.Reader) {
	script, _ := io.ReadAll(io.LimitReader(body, maxScript)) // a part is still evidence
	r.mu.Lock()
	if len(r.held) < maxHooks {
		r.held = append(r.held, evidence.Command{Turn: r.session.Turn(), Script: string(script)})
	}
	r.mu.Unlock()
	r.onCommand()
}

func (r *recorder) fetched(host string) {
	r.mu.Lock()
	if len(r.fetches) < maxHooks {
		r.fetches = append(r.fetches, evidence.Fetch{Turn: r.session.Turn(), Host: strings.ToLower(host)})
	}
	r.mu.Unlock()
	r.onCommand()
}

// commands are the scripts and the requests that have been held back so far.
func (r *recorder) commands() ([]evidence.Command, []evidence.Fetch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.held), slices.Clone(r.fetches)
}
