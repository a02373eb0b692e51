package model

import (
	"net/http/httptest"
	"slices"
)

// Replay is a script with its answers written out, which a program that knows no wire format can play.
type Replay struct {
	Threads []ReplayThread `json:"threads"`
	// Done is the model's last word.
	Done Answer `json:"done"`
}

// ReplayThread is one conversation of a replay.
type ReplayThread struct {
	Token     string   `json:"token"`
	SpawnedBy string   `json:"spawnedBy,omitempty"`
	Turns     []Answer `json:"turns"`
}

// Answer is one turn, as a whole document and as a stream of events.
type Answer struct {
	// Nonce is that of the first call.
	Nonce string `json:"nonce,omitempty"`
	// Takes says what replaces Placeholder in the answer.
	Takes  *Take  `json:"takes,omitempty"`
	Calls  []Call `json:"calls,omitempty"`
	Whole  string `json:"whole"`
	Stream string `json:"stream"`
}

var wireByName = map[string]wire{"anthropic": anthropic{}, "chat": chat{}, "responses": responses{}, "gemini": gemini{}}

// Replay writes out the script in a wire format, with the calls in the forms that the transcript shows.
// A replay is one session, which is neither compacted nor restarted.
// It reports false for a format that the scripted model does not speak.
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
				if i := slices.IndexFunc(seen.Exchanges, func(e Exchange) bool { return e.ID == call.ID }); i >= 0 && step.Takes == nil {
					call = seen.Exchanges[i].Call
				}
				calls = append(calls, call)
			}
			next := answer(turn[0].Nonce, calls)
			next.Takes = turn[0].Takes
			written.Turns = append(written.Turns, next)
		}
		replay.Threads = append(replay.Threads, written)
	}
	replay.Done = answer("", nil)
	return replay, true
}
