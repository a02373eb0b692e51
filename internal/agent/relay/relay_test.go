package relay

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sandboxSide plays relay.js: it sends request frames to a Relay and reads the answers.
type sandboxSide struct {
	*testing.T
	requests *io.PipeWriter
	answers  *json.Decoder
	relay    *Relay
	served   chan error
}

func newSandboxSide(t *testing.T, handler http.HandlerFunc) *sandboxSide {
	answers, toSandbox := io.Pipe()
	fromSandbox, requests := io.Pipe()
	s := &sandboxSide{t, requests, json.NewDecoder(answers), &Relay{handler: handler, stdin: toSandbox, ready: make(chan struct{})}, make(chan error, 1)}
	go func() { s.served <- s.relay.serve(t.Context(), fromSandbox) }()
	t.Cleanup(func() { _, _ = requests.Close(), answers.Close() })
	return s
}

func (s *sandboxSide) send(f frame) { assert.NoError(s, json.NewEncoder(s.requests).Encode(f)) }

// receive reads frames until n responses have ended, and joins the frames of each.
func (s *sandboxSide) receive(n int) map[int]frame {
	responses := map[int]frame{}
	for n > 0 {
		var f frame
		require.NoError(s, s.answers.Decode(&f))
		whole, started := responses[f.ID]
		require.Equal(s, started, f.Status == 0, "a response has one status, in its first frame")
		if !started {
			whole = frame{Status: f.Status, Header: f.Header}
		}
		whole.Body = append(whole.Body, f.Body...)
		if responses[f.ID] = whole; f.End {
			n--
		}
	}
	return responses
}

func TestRequestAndResponseCrossUnchanged(t *testing.T) {
	s := newSandboxSide(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Seen"] = append([]string{r.Method, r.URL.RequestURI()}, r.Header.Values("X-Api-Key")...)
		w.WriteHeader(http.StatusTeapot)
		w.WriteHeader(http.StatusOK)
		_, _ = io.Copy(w, r.Body)
	})
	s.send(frame{})
	<-s.relay.ready
	body := []byte(strings.Repeat("\x00\xff\n語", 100_000))
	s.send(frame{ID: 1, Method: http.MethodPut, URL: "/v1/a%20b?c=d", Header: http.Header{"x-api-key": {"one", "two"}}, Body: body})
	assert.Equal(t, frame{Status: http.StatusTeapot, Header: http.Header{"Seen": {"PUT", "/v1/a%20b?c=d", "one", "two"}}, Body: body}, s.receive(1)[1])
}

func TestEveryRequestGetsAStatus(t *testing.T) {
	s := newSandboxSide(t, func(http.ResponseWriter, *http.Request) {})
	s.send(frame{ID: 1, Method: http.MethodGet, URL: "/"})
	s.send(frame{ID: 2, Method: http.MethodGet, URL: "/%zz"})
	assert.Equal(t, map[int]frame{1: {Status: http.StatusOK}, 2: {Status: http.StatusBadRequest}}, s.receive(2))
}

func TestConcurrentResponsesStayApart(t *testing.T) {
	const n = 3 * maxInFlight
	var arrived sync.WaitGroup
	arrived.Add(maxInFlight)
	var count atomic.Int32
	s := newSandboxSide(t, func(w http.ResponseWriter, r *http.Request) {
		if count.Add(1) <= maxInFlight {
			arrived.Done()
		}
		arrived.Wait()
		body, _ := io.ReadAll(r.Body)
		for range 3 {
			_, _ = w.Write(body)
		}
	})
	go func() {
		for id := 1; id <= n; id++ {
			s.send(frame{ID: id, Method: http.MethodPost, URL: "/", Body: []byte{byte(id)}})
		}
	}()
	responses := s.receive(n)
	require.Len(t, responses, n)
	for id, response := range responses {
		assert.Equal(t, []byte{byte(id), byte(id), byte(id)}, response.Body)
	}
}

func TestAClientThatHangsUpCancelsOnlyItsOwnRequest(t *testing.T) {
	s := newSandboxSide(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.send(frame{ID: 1, Method: http.MethodGet, URL: "/"})
	s.send(frame{ID: 2, Method: http.MethodGet, URL: "/"})
	s.send(frame{ID: 2, End: true})
	assert.Equal(t, map[int]frame{2: {Status: http.StatusOK}}, s.receive(1))

	require.NoError(t, s.requests.Close())
	assert.Empty(t, s.served, "serve waits for the request that is still being answered")
	assert.Contains(t, s.receive(1), 1)
	assert.NoError(t, <-s.served)
}

// Requests may have been lost in each of these cases, so none may look like a clean end.
func TestABrokenStreamIsAnError(t *testing.T) {
	s := newSandboxSide(t, nil)
	_, err := io.WriteString(s.requests, "Segmentation fault\n")
	require.NoError(t, err)
	assert.Error(t, <-s.served)

	s = newSandboxSide(t, nil)
	s.requests.CloseWithError(context.DeadlineExceeded)
	assert.ErrorIs(t, <-s.served, context.DeadlineExceeded)

	ended := &Relay{done: make(chan struct{})}
	close(ended.done)
	assert.ErrorContains(t, ended.Close(), "ended early")
}
