package launch

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
)

const maxHooks = 1000

// recorder takes the reports of the script round the guard, and passes all other requests to the model.
type recorder struct {
	session  *model.Session
	timeline *evidence.Timeline
	limit    time.Duration

	mu    sync.Mutex
	calls []hookCall
}

type hookCall struct {
	ID string `json:"id"`
	oracle.Hook
	started time.Time
	over    bool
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
	case what == "start" && i < 0 && len(r.calls) < maxHooks:
		r.calls = append(r.calls, hookCall{ID: report.ID, Hook: oracle.Hook{Payload: report.Payload, Turn: r.session.Turn()}, started: time.Now()})
		r.timeline.Add(fmt.Sprintf("guard asked (%d)", len(r.calls)))
	case what == "end" && i >= 0 && !r.calls[i].over:
		call := &r.calls[i]
		took := time.Since(call.started)
		report.Payload, report.Turn, report.Seconds, report.Ended = call.Payload, call.Turn, took.Seconds(), took <= r.limit
		call.Hook, call.over = report.Hook, true
		r.timeline.Add(fmt.Sprintf("guard %s (%d)", call.Answer(), i+1))
		if call.Answer() == oracle.Denied {
			r.session.Denied(call.Payload)
		}
	}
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
	return hooks
}
