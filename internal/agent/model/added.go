package model

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxAdded limits the bytes of text that a session keeps.
const maxAdded = 16 << 20

// Addition is the text that is new in a request, compared with the previous request of the same conversation. It shows whether a
// hook's message reached the model.
type Addition struct {
	// Turn is the scripted turn that had been issued last, and 0 before the first.
	Turn int `json:"turn"`
	// Ended is set if the model had already ended the conversation once.
	Ended bool     `json:"ended,omitempty"`
	Lines []string `json:"lines,omitempty"`
	// Others counts the new lines that are left out of Lines.
	Others int `json:"others,omitempty"`
}

// Added lists what each request added, if Options.KeepAdded is set. Do not save it: it holds text from the user's files.
func (s *Session) Added() []Addition {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.added)
}

// noteAdded records the request's new lines. It compares lines because CLIs merge messages, and counts them because a hook can say
// the same thing twice.
func (s *Session) noteAdded(thread int, body []byte) {
	addition, counts := Addition{Turn: s.turn, Ended: s.finished[thread]}, map[string]int{}
	gjson.ParseBytes(body).ForEach(func(key, part gjson.Result) bool {
		if key.Str == "tools" {
			return true
		}
		for _, text := range texts(part) {
			for line := range strings.Lines(text) {
				line = strings.TrimSpace(line)
				if counts[line]++; line == "" || counts[line] <= s.history[thread][line] {
					continue
				}
				if s.addedBytes += len(line); s.addedBytes > maxAdded {
					addition.Others++
				} else {
					addition.Lines = append(addition.Lines, strings.Clone(line))
				}
			}
		}
		return true
	})
	s.history[thread], s.added = counts, append(s.added, addition)
}
