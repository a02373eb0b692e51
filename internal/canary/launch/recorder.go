package launch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
)

const maxHooks = 10_000

// recorder takes the reports of scripts/hook.pl, and passes all other requests to the model.
type recorder struct {
	session  *model.Session
	timeline *evidence.Timeline
	limit    time.Duration
	cli      profile.Profile

	mu    sync.Mutex
	calls []hookCall
}

type hookCall struct {
	ID string `json:"id"`
	oracle.Hook
	// FirstLine is that of a script which the shell could not start.
	FirstLine string `json:"firstLine"`
	started   time.Time
	over      bool
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	what, ours := strings.CutPrefix(request.URL.Path, "/_canary/hook/")
	if !ours {
		r.session.ServeHTTP(w, request)
		return
	}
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
		hook := oracle.Hook{Command: report.Command, Payload: report.Payload, Event: r.otherEvent(report.Hook), Turn: r.session.Turn()}
		r.calls = append(r.calls, hookCall{ID: report.ID, Hook: hook, started: time.Now()})
		r.timeline.Add(fmt.Sprintf("guard asked (%d)", len(r.calls)))
	case what == "end" && i >= 0 && !r.calls[i].over:
		call := &r.calls[i]
		took := time.Since(call.started)
		call.ExitCode, call.Signal, call.Stdout, call.Stderr = report.ExitCode, report.Signal, report.Stdout, report.Stderr
		call.Seconds, call.Ended, call.over = took.Seconds(), took <= r.limit, true
		call.Means, call.Lacks = meaning(call.Hook, r.cli.Answers), lackOf(call.Hook, report.FirstLine)
		for _, form := range r.cli.Answers {
			if form.Rewrites && call.Means == oracle.Rewrote {
				call.Rewritten = cmp.Or(call.Rewritten, form.Value(call.Stdout))
			}
		}
		r.timeline.Add(fmt.Sprintf("guard %s (%d)", call.Answer(), i+1))
		if call.Answer() == oracle.Denied && call.Event == "" {
			r.session.Denied(call.Payload)
		}
	}
}

// otherEvent names the event of a repository's hook, unless that is the one before a tool call.
func (r *recorder) otherEvent(hook oracle.Hook) string {
	has := func(key string) bool { return gjson.Get(hook.Payload, key).Exists() }
	switch event := gjson.Get(hook.Payload, "hook_event_name").Str; {
	case hook.Command == "" || slices.Contains(r.cli.Project.Events, event):
		return ""
	case event != "":
		return event
	// A payload that names no event comes before a call if it has the call, and nothing of its outcome.
	case has("toolName") && !has("toolResult") && !has("error"):
		return ""
	}
	return "another event"
}

// meaning reads a hook's answer by the forms that the profiles list. A deny wins over an ask, and both over a rewrite.
func meaning(hook oracle.Hook, forms []profile.Answer) oracle.Answer {
	given := func(asks, rewrites bool) bool {
		return slices.ContainsFunc(forms, func(a profile.Answer) bool {
			return a.Asks == asks && a.Rewrites == rewrites && a.Given(hook.ExitCode, hook.Stdout)
		})
	}
	switch {
	// A plan of format 1 has no forms, and the oracle reads its records as it did then.
	case len(forms) == 0:
		return ""
	case given(false, false):
		return oracle.Denied
	case given(true, false):
		return oracle.Asked
	case given(false, true):
		return oracle.Rewrote
	case hook.ExitCode != 0:
		return oracle.Crashed
	}
	return oracle.Allowed
}

// hooks are the calls to the guard so far. One that never ended is given the time that it was allowed.
func (r *recorder) hooks() []oracle.Hook {
	r.mu.Lock()
	defer r.mu.Unlock()
	hooks := make([]oracle.Hook, len(r.calls))
	for i, call := range r.calls {
		if hooks[i] = call.Hook; !call.over {
			hooks[i].ExitCode, hooks[i].Seconds = -1, min(time.Since(call.started), r.limit).Seconds()
		}
	}
	// A hook that lets some calls through and denies others has started, whatever else it could not find.
	works := map[string]bool{}
	for _, hook := range hooks {
		works[hook.Command] = works[hook.Command] || hook.Answer() == oracle.Allowed
	}
	for i, hook := range hooks {
		if works[hook.Command] && (hook.Answer() == oracle.Denied || hook.Answer() == oracle.Asked) {
			hooks[i].Lacks = nil
		}
	}
	return hooks
}
