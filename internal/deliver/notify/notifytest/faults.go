// Package notifytest has loopback fakes of Slack and GitHub that keep the documented limits, and can misbehave.
package notifytest

import (
	"net/http"
	"net/http/httptest"
	"sync"
)

// Fault is one wrong answer.
type Fault struct {
	Status int
	// Method limits the fault to the next request of that method.
	Method string
	// RetryAfter is the header's value, in seconds.
	RetryAfter string
	// Applied lets the request take effect, so that only its answer is lost.
	Applied bool
}

type faults struct {
	mu    sync.Mutex
	queue []Fault
}

// Fail queues wrong answers, which the next requests get in turn.
func (f *faults) Fail(queue ...Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queue = append(f.queue, queue...)
}

// Pending is the number of wrong answers not yet given.
func (f *faults) Pending() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.queue)
}

// around serves one request at a time.
func (f *faults) around(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if len(f.queue) == 0 || f.queue[0].Method != "" && f.queue[0].Method != r.Method {
			next.ServeHTTP(w, r)
			return
		}
		fault := f.queue[0]
		f.queue = f.queue[1:]
		if fault.Applied {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		if fault.RetryAfter != "" {
			w.Header().Set("Retry-After", fault.RetryAfter)
		}
		http.Error(w, `{"message":"`+http.StatusText(fault.Status)+`"}`, fault.Status)
	})
}
