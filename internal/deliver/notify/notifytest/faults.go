// Package notifytest has loopback fakes of Slack, GitHub and a webhook. They enforce the documented limits, and can be told to
// fail.
package notifytest

import (
	"net/http"
	"net/http/httptest"
	"sync"
)

// Fault is an error response that a fake gives to one request.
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

// Fail queues faults, one for each of the next requests.
func (f *faults) Fail(queue ...Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queue = append(f.queue, queue...)
}

// Pending is the number of faults still in the queue.
func (f *faults) Pending() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.queue)
}

// middleware answers with the next fault if one applies, and otherwise calls next. It serves one request at a time.
func (f *faults) middleware(next http.Handler) http.Handler {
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
