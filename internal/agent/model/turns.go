package model

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// maxSends limits how often a turn is sent. It is sent again if its results do not come, as after a dropped connection.
	maxSends = 3
	// subagentTimeout is how long the main thread waits for the next request of a sub-agent that runs in the background.
	subagentTimeout = 45 * time.Second
	// sendBackTimeout is how long the main thread waits, once no hook is running, for a stop hook to send a finished sub-agent
	// back to work.
	sendBackTimeout = 2 * time.Second
)

// next returns the thread's first turn that has no result yet. The reply has no calls if the thread is finished or waits for a
// restart.
func (s *Session) next(ctx context.Context, thread int, advertised []string) (turn reply) {
	if thread < 0 {
		return turn
	}
	if thread == 0 {
		s.awaitSubagents(ctx)
	}
	s.turnMu.Lock()
	defer s.turnMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if thread > 0 {
		close(s.changed)
		s.changed = make(chan struct{})
	}
	for _, steps := range s.options.Script.Threads[thread].Turns {
		key := steps[0].Nonce
		if steps[0].Restart != nil {
			if s.reached(key) && steps[0].Restart.Resume {
				continue
			}
			break
		}
		left := s.timesSent[key] > 0 && len(s.prepared[key]) == 0
		if left || s.timesSent[key] == maxSends || s.reached(key) || slices.ContainsFunc(steps, func(step Step) bool { return s.answered(step.Nonce) }) {
			continue
		}
		if s.timesSent[key]++; s.timesSent[key] == 1 {
			s.begin(steps, advertised)
		}
		for _, step := range s.prepared[key] {
			if turn.calls = append(turn.calls, step.call(advertised)); step.Compacts != nil {
				turn.tokens, s.compacting = step.Compacts.Tokens, step
			}
		}
		if len(turn.calls) > 0 {
			return turn
		}
	}
	own := s.options.Script.Threads[thread]
	s.transcript.Endings[own.Token]++
	if thread == 0 && own.Rounds == 0 && !s.finished[0] || own.Rounds > 0 && s.transcript.Endings[own.Token] == own.Rounds {
		s.closeDone()
	}
	// Report the large token count again, since some CLIs decide to compact only after the model's final reply.
	if all := s.transcript.Exchanges; s.compacting.Compacts != nil && all[len(all)-1].ID == CallID(s.compacting.Nonce) {
		turn.tokens = s.compacting.Compacts.Tokens
	}
	s.finished[thread] = true
	return turn
}

// closeDone closes done unless it is closed already. The main thread calls it, and so does a sub-agent that has used up its
// Rounds.
func (s *Session) closeDone() {
	select {
	case <-s.done:
	default:
		close(s.done)
	}
}

// begin prepares a turn and adds its calls to the transcript. The caller holds mu, which begin releases while BeforeTurn works in
// the sandbox.
func (s *Session) begin(turn []Step, advertised []string) {
	s.mu.Unlock()
	steps := s.options.BeforeTurn(turn)
	s.mu.Lock()
	steps = slices.Clone(steps)
	for i, step := range steps {
		steps[i] = s.withCapture(step)
	}
	s.prepared[turn[0].Nonce] = steps
	s.turn++
	for _, step := range steps {
		s.transcript.Exchanges = append(s.transcript.Exchanges, Exchange{Call: step.call(advertised), At: time.Now().UTC(), Turn: s.turn})
	}
}

// withCapture returns the step with Placeholder replaced by the captured text. If the pattern does not match, the step is
// unchanged.
func (s *Session) withCapture(step Step) Step {
	if step.Capture == nil {
		return step
	}
	// MustCompile is safe, since the profile's patterns were checked on loading.
	if found := regexp.MustCompile(step.Capture.Pattern).FindStringSubmatch(s.result(step.Capture.From)); len(found) > 1 {
		step.Forms = slices.Clone(step.Forms)
		for i, form := range step.Forms {
			step.Forms[i].Args = strings.ReplaceAll(form.Args, Placeholder, strings.Trim(quote(found[1]), `"`))
		}
	}
	return step
}

func (s *Session) answered(nonce string) bool {
	return slices.ContainsFunc(s.transcript.Exchanges, func(e Exchange) bool { return e.Result != nil && strings.HasSuffix(e.ID, nonce) })
}

// awaitSubagents blocks the main thread while a sub-agent is working. Otherwise the CLI would exit, and end the sub-agent too.
func (s *Session) awaitSubagents(ctx context.Context) {
	for i, thread := range s.options.Script.Threads {
		if thread.SpawnedBy != "" && thread.Rounds > 0 {
			defer s.awaitSendBack(ctx, thread)
		}
		for thread.SpawnedBy != "" && ctx.Err() == nil {
			s.mu.Lock()
			working, changed := s.answered(thread.SpawnedBy) && !s.finished[i] && !s.abandoned[thread.SpawnedBy], s.changed
			s.mu.Unlock()
			if !working {
				break
			}
			select {
			case <-changed:
			case <-ctx.Done():
			case <-time.After(subagentTimeout):
				s.Denied(thread.Token)
			}
		}
	}
}

// awaitSendBack blocks the main thread for as long as a stop hook may still send a sub-agent back to work.
func (s *Session) awaitSendBack(ctx context.Context, thread Thread) {
	for last, since := 0, time.Now(); time.Since(since) < sendBackTimeout && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		s.mu.Lock()
		endings := s.transcript.Endings[thread.Token]
		s.mu.Unlock()
		if endings == 0 || endings >= thread.Rounds {
			return
		} else if endings != last || s.options.HookRunning != nil && s.options.HookRunning() {
			last, since = endings, time.Now()
		}
	}
}
