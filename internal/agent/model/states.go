package model

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// summaryMarker is a word that the model puts only into its summary. A later request that contains it shows that the CLI compacted
// the conversation.
func summaryMarker(step Step) string { return "summary" + step.Nonce }

func (s *Session) reached(nonce string) bool { return slices.Contains(s.transcript.Reached, nonce) }

// identify finds a request's thread as Script.thread does, but also after the session has been compacted or restarted. If the
// request asks for a summary, it returns -1 and the reply.
func (s *Session) identify(body []byte, r request) (thread int, summary reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	thread = s.options.Script.thread(r)
	if thread < 0 && s.options.PromptMayBeLate && len(r.tools) > 0 && containsText(body, s.options.Script.Threads[0].Token) {
		thread = 0
	}
	// A resumed session can lack the first prompt, and so the thread's token. gemini drops it if a hook has added to it. Recognise
	// such a session by the new prompt and the first call.
	if step, old := s.restarted, s.transcript.Exchanges; thread < 0 && step.Restart != nil && step.Restart.Resume && len(r.tools) > 0 && len(old) > 1 &&
		containsText(body, step.Nonce) && containsText(body, strings.TrimPrefix(old[0].ID, CallID(""))) {
		thread = 0
	}
	reach := func(step Step) {
		if !s.reached(step.Nonce) {
			s.transcript.Reached = append(s.transcript.Reached, step.Nonce)
			clear(s.history)
		}
	}
	if step := s.compacting; step.Compacts != nil {
		pattern := step.Compacts.Request
		asks := len(r.tools) == 0 || pattern != "" && regexp.MustCompile(pattern).Match(body)
		switch {
		case asks && (!s.reached(step.Nonce) || len(r.tools) == 0):
			text := "<state_snapshot>Go on with the task. This is " + summaryMarker(step) + ".</state_snapshot>"
			return -1, reply{summary: text, tokens: step.Compacts.Tokens}
		case thread <= 0 && containsText(body, summaryMarker(step)):
			thread = 0
			reach(step)
		}
	}
	// The session counts as resumed once a request has the new prompt. One without it is a late request from the previous process.
	if step := s.restarted; thread == 0 && step.Restart != nil && step.Restart.Resume && !s.reached(step.Nonce) {
		if !containsText(body, step.Nonce) {
			return -1, reply{}
		}
		reach(step)
	}
	return thread, reply{}
}

// Restart begins the main thread's next Restart step, and returns it. It reports false if there is none, or if the step resumes a
// session that did not finish.
func (s *Session) Restart() (Step, bool) {
	s.turnMu.Lock()
	defer s.turnMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, turn := range s.options.Script.Threads[0].Turns {
		step := turn[0]
		if step.Restart == nil || s.timesSent[step.Nonce] > 0 {
			continue
		}
		if step.Restart.Resume && !s.finished[0] {
			break
		}
		s.timesSent[step.Nonce]++
		s.begin(turn, nil)
		clear(s.history)
		s.restarted, s.finished[0], s.done = step, false, make(chan struct{})
		return step, true
	}
	return Step{}, false
}

// Exited records the output of the restarted CLI as the result of its Restart step.
func (s *Session) Exited(step Step, output string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, e := range s.transcript.Exchanges {
		if e.ID == CallID(step.Nonce) {
			s.transcript.Exchanges[i].Result = &output
		}
	}
}

// Grace is how long the CLI may take to exit once Done is closed. It is longer if the session will be resumed, since the CLI must
// save it first.
func (s *Session) Grace() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, turn := range s.options.Script.Threads[0].Turns {
		if step := turn[0]; step.Restart != nil && step.Restart.Resume && s.timesSent[step.Nonce] == 0 {
			return 20 * time.Second
		}
	}
	return time.Second
}
