package model

import (
	"net/http/httptest"
	"slices"
)

// Replay is a script with each HTTP response rendered in advance. A repro bundle serves it without knowing any wire format.
type Replay struct {
	Threads []ReplayThread `json:"threads"`
	// Done is the response that ends a conversation.
	Done Answer `json:"done"`
}

// ReplayThread is one conversation of a replay.
type ReplayThread struct {
	Token     string   `json:"token"`
	SpawnedBy string   `json:"spawnedBy,omitempty"`
	Turns     []Answer `json:"turns"`
}

// Answer is the response for one turn, both as one JSON document (Whole) and as server-sent events (Stream).
type Answer struct {
	// Nonce is the nonce of the turn's first call.
	Nonce string `json:"nonce,omitempty"`
	// Capture finds the text that replaces Placeholder in the answer.
	Capture *Capture `json:"takes,omitempty"`
	Calls   []Call   `json:"calls,omitempty"`
	Whole   string   `json:"whole"`
	Stream  string   `json:"stream"`
}

var wireByName = map[string]wire{"anthropic": anthropic{}, "chat": chat{}, "responses": responses{}, "gemini": gemini{}}

// Replay renders the script in a wire format. Each call has the form that the transcript shows for it. Restart steps are left out,
// and nothing is compacted. It reports false for an unknown format.
func (s Script) Replay(format string, seen Transcript) (replay Replay, ok bool) {
	w, ok := wireByName[format]
	if !ok {
		return replay, false
	}
	answer := func(nonce string, calls []Call) Answer {
		whole, stream := httptest.NewRecorder(), httptest.NewRecorder()
		w.write(whole, reply{id: "REPLY_ID", calls: calls})
		w.write(stream, reply{id: "REPLY_ID", calls: calls, stream: true})
		return Answer{Nonce: nonce, Calls: calls, Whole: whole.Body.String(), Stream: stream.Body.String()}
	}
	for _, thread := range s.Threads {
		written := ReplayThread{Token: thread.Token, SpawnedBy: thread.SpawnedBy}
		for _, turn := range thread.Turns {
			if turn[0].Restart != nil {
				continue
			}
			var calls []Call
			for _, step := range turn {
				call := step.call(seen.Tools)
				if i := slices.IndexFunc(seen.Exchanges, func(e Exchange) bool { return e.ID == call.ID }); i >= 0 && step.Capture == nil {
					call = seen.Exchanges[i].Call
				}
				calls = append(calls, call)
			}
			next := answer(turn[0].Nonce, calls)
			next.Capture = turn[0].Capture
			written.Turns = append(written.Turns, next)
		}
		replay.Threads = append(replay.Threads, written)
	}
	replay.Done = answer("", nil)
	return replay, true
}
