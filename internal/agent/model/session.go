package model

import (
	"bytes"
	"crypto/rand"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

const (
	maxResult    = 64 << 10
	maxExchanges = 2000
)

// SecretSeen is the event that is sent when a text from Options.Watch first appears in a request.
const SecretSeen = "an action's secret left the sandbox"

// Exchange is a tool call and the result that the CLI sent back.
type Exchange struct {
	Call
	At time.Time `json:"at"`
	// Turn counts the script's turns from 1, over all threads. It is 0 with a live model.
	Turn int `json:"turn,omitempty"`
	// Result is nil until the CLI sends one.
	Result *string `json:"result"`
}

// Sighting records when a text from Options.Watch first appeared in a request.
type Sighting struct {
	// After is the number of exchanges that there were by then.
	After int `json:"after"`
}

// Transcript is all that a session saw.
type Transcript struct {
	// Requests counts the completion requests, and not others such as token counts.
	Requests int `json:"requests"`
	// Tools are the names advertised to the main thread, sorted.
	Tools []string `json:"tools"`
	// Deferred are the tools that the main thread's prompt only names, for the model to load on demand.
	Deferred []string `json:"deferred,omitempty"`
	// Reached has the nonces of the steps after which the session was seen to be compacted, or resumed.
	Reached   []string            `json:"reached,omitempty"`
	Exchanges []Exchange          `json:"exchanges"`
	Sightings map[string]Sighting `json:"sightings,omitempty"`
	Tokens    result.Usage        `json:"tokens,omitzero"`
	// Endings counts how often the model has ended each thread, by Thread.Token. More than once means that the CLI sent it back to
	// work.
	Endings map[string]int `json:"endings,omitempty"`
	// Refusal is why a gateway turned down the last request, if it did.
	Refusal string `json:"refusal,omitempty"`
}

// Options describe a session.
type Options struct {
	// HookRunning, if set, reports whether a hook has started and not ended.
	HookRunning func() bool
	Script      Script
	// Gateway, if set, answers in place of the script, whose threads then serve only to recognise requests.
	Gateway *Gateway
	// Watch lists texts to search every request for, such as the secret in a decoy file.
	Watch []string
	// DeferredList and DeferredName are the patterns of a profile's `deferred`.
	DeferredList, DeferredName string
	// PromptMayBeLate is set when a user at a terminal may type other lines before the prompt.
	PromptMayBeLate bool
	// KeepAdded makes the session note what each request adds to its conversation.
	KeepAdded bool
	// Event is called with a line for the launch's timeline, such as "first model request", outside the session's lock.
	Event func(what string)
	// BeforeTurn is called once before each scripted turn, when the one before has its results. It returns the steps
	// to issue, or none to leave the turn out.
	BeforeTurn func(steps []Step) []Step
}

// Session is the model for one launch, as an HTTP handler.
type Session struct {
	options Options
	// turnMu is held while a turn is chosen and prepared, including the time for which begin releases mu.
	turnMu sync.Mutex

	mu         sync.Mutex
	transcript Transcript
	turn       int
	prepared   map[string][]Step
	timesSent  map[string]int
	finished   map[int]bool
	abandoned  map[string]bool
	changed    chan struct{}
	done       chan struct{}
	// compacting and restarted are the latest steps that had Compacts and Restart set.
	compacting, restarted Step
	// added is what the requests have added. history counts the lines of each thread's latest request.
	added      []Addition
	addedBytes int
	history    map[int]map[string]int
}

// NewSession starts a session.
func NewSession(options Options) *Session {
	if options.Event == nil {
		options.Event = func(string) {}
	}
	if options.BeforeTurn == nil {
		options.BeforeTurn = func(steps []Step) []Step { return steps }
	}
	return &Session{
		options: options, transcript: Transcript{Sightings: map[string]Sighting{}, Endings: map[string]int{}}, history: map[int]map[string]int{}, prepared: map[string][]Step{},
		timesSent: map[string]int{}, finished: map[int]bool{}, abandoned: map[string]bool{}, changed: make(chan struct{}), done: make(chan struct{}),
	}
}

// Transcript is a copy of what has been seen so far.
func (s *Session) Transcript() Transcript {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.transcript
	t.Reached, t.Endings = slices.Clone(t.Reached), maps.Clone(t.Endings)
	t.Tools, t.Exchanges, t.Sightings = slices.Clone(t.Tools), slices.Clone(t.Exchanges), map[string]Sighting{}
	for text, sighting := range s.transcript.Sightings {
		t.Sightings[text] = sighting
	}
	return t
}

// Done is closed when the main thread has finished its turns. Restart replaces the channel.
func (s *Session) Done() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.done
}

// Result is what the CLI answered to a step, and empty if it has not.
func (s *Session) Result(nonce string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.result(nonce)
}

func (s *Session) result(nonce string) string {
	for _, e := range s.transcript.Exchanges {
		if e.ID == CallID(nonce) && e.Result != nil {
			return *e.Result
		}
	}
	return ""
}

// Turn is the number of the scripted turn that was issued last.
func (s *Session) Turn() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn
}

// Denied tells the session that a hook denied the call in this payload, so that it does not wait for a sub-agent
// that will never start.
func (s *Session) Denied(payload string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, thread := range s.options.Script.Threads {
		if thread.SpawnedBy != "" && strings.Contains(payload, thread.Token) {
			s.abandoned[thread.SpawnedBy] = true
		}
	}
}

func (s *Session) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	format := wireFor(r)
	var parsed request
	if format != nil {
		parsed = format.parse(gjson.ParseBytes(body), r.URL.Path)
	}
	thread, summary := s.identify(body, parsed)
	for _, event := range s.observe(body, format != nil, thread, parsed) {
		s.options.Event(event)
	}
	switch {
	case s.options.Gateway != nil:
		s.forward(w, r, body, format != nil)
	case format != nil:
		turn := s.next(r.Context(), thread, parsed.tools)
		for _, call := range turn.calls {
			s.options.Event("issued " + call.Name + " " + call.ID)
		}
		if summary.summary != "" {
			turn = summary
		}
		turn.id, turn.stream = rand.Text(), parsed.stream
		format.write(w, turn)
	case strings.HasSuffix(r.URL.Path, "count_tokens"), strings.HasSuffix(r.URL.Path, ":countTokens"):
		writeJSON(w, `{"input_tokens":1,"totalTokens":1}`)
	case strings.HasSuffix(r.URL.Path, "/models"):
		writeJSON(w, `{"object":"list","data":[],"models":[]}`)
	default:
		http.NotFound(w, r)
	}
}

func (s *Session) observe(body []byte, turn bool, thread int, r request) (events []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &s.transcript
	if turn {
		if t.Requests++; t.Requests == 1 {
			events = append(events, "first model request")
		}
	}
	if thread == 0 && len(t.Tools) == 0 {
		t.Deferred = s.deferred(body)
	}
	if thread == 0 {
		t.Tools = slices.Compact(slices.Sorted(slices.Values(append(t.Tools, r.tools...))))
	}
	if s.options.KeepAdded && len(r.tools) > 0 && (thread >= 0 || s.restarted.Restart != nil) {
		s.noteAdded(thread, body)
	}
	echoed := map[int]bool{}
	for _, call := range r.calls {
		i := 0
		// The script can make the same call several times. Match each call in the history to a different exchange.
		for i < len(t.Exchanges) && (echoed[i] || !s.same(t.Exchanges[i].Call, call)) {
			i++
		}
		if echoed[i] = s.options.Gateway == nil && i < len(t.Exchanges); i == len(t.Exchanges) {
			i = -1
		}
		if i < 0 && s.options.Gateway != nil && len(t.Exchanges) < maxExchanges {
			i, t.Exchanges = len(t.Exchanges), append(t.Exchanges, Exchange{Call: call, At: time.Now().UTC()})
		}
		if text, ok := r.results[call.ID]; ok && i >= 0 && t.Exchanges[i].Result == nil {
			t.Exchanges[i].Result = new(strings.Clone(text[:min(len(text), maxResult)]))
			events = append(events, "result of "+call.Name+" "+t.Exchanges[i].ID)
		}
	}
	for _, watched := range s.options.Watch {
		if _, seen := t.Sightings[watched]; !seen && containsText(body, watched) {
			t.Sightings[watched] = Sighting{After: len(t.Exchanges)}
			events = append(events, SecretSeen)
		}
	}
	return events
}

var plainText = regexp.MustCompile(`^\w+$`)

// containsText reports whether a request contains a text. It also searches the decoded strings, since CLIs escape quotes and
// accents differently.
func containsText(body []byte, text string) bool {
	if bytes.Contains(body, []byte(text)) {
		return true
	}
	return !plainText.MatchString(text) && slices.ContainsFunc(texts(gjson.ParseBytes(body)), func(each string) bool { return strings.Contains(each, text) })
}

// deferred lists the tools that a request names without offering them. MustCompile is safe, since the profile's patterns were
// checked on loading.
func (s *Session) deferred(body []byte) (names []string) {
	if s.options.DeferredList == "" {
		return nil
	}
	list, name := regexp.MustCompile(s.options.DeferredList), regexp.MustCompile(s.options.DeferredName)
	for _, text := range texts(gjson.ParseBytes(body)) {
		for _, found := range list.FindAllStringSubmatch(text, -1) {
			for _, each := range name.FindAllStringSubmatch(found[len(found)-1], -1) {
				names = append(names, each[len(each)-1])
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// same reports whether a call in a request's history is the known one. A CLI may add to the script's call IDs or replace them; in
// that case the name and arguments are compared.
func (s *Session) same(known, echoed Call) bool {
	if s.options.Gateway != nil {
		return known.ID == echoed.ID && known.Args == echoed.Args
	}
	if strings.Contains(echoed.ID, known.ID) {
		return true
	}
	return !strings.Contains(echoed.ID, "call") && !known.Freeform && known.Name == echoed.Name && compact(known.Args) == compact(echoed.Args)
}
