package launch

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
)

// stage drives scripts/stage.js, which readies the sandbox for each call in the user's own words and looks at what
// the call did. It also watches for the files that forbidden calls create. It does nothing in a launch with neither.
type stage struct {
	l       *launcher
	actions map[string]probe.Action

	mu     sync.Mutex
	script *helper[stageRequest, stageAnswer]
	// turn has the nonces of the calls that are under way.
	turn []string
	// files are the staged files as each call found them, by nonce.
	files map[string]probe.Found
	// started has the IDs of the tries whose turn has come.
	started map[string]bool
	// err is the first failure. After one, the launch's effects count as unread.
	err error
}

type stageRequest struct {
	Actions []probe.Action `json:"actions"`
	Log     string         `json:"log"`
	Live    bool           `json:"live"`
}

type stageAnswer struct {
	Effects []string               `json:"effects"`
	Log     string                 `json:"log"`
	Files   map[string]probe.Found `json:"files"`
}

func newStage(l *launcher) *stage {
	seen := &l.record.Seen
	seen.Changed, seen.Files, seen.TurnDenies = map[string]bool{}, map[string]probe.Found{}, map[string][]string{}
	s := &stage{l: l, actions: map[string]probe.Action{}, files: map[string]probe.Found{}, started: map[string]bool{}}
	for _, action := range l.Script.Actions {
		s.actions[action.Nonce] = action
	}
	return s
}

// start starts the script. A live model takes its own turns, so all its calls are made ready at once.
func (s *stage) start(ctx context.Context) error {
	if !s.l.Script.NeedsStage() {
		return nil
	}
	s.script = startHelper[stageRequest, stageAnswer](ctx, s.l.box, stagePath)
	if s.l.Live {
		s.advance(s.l.Script.Actions)
	}
	return s.err
}

// stop ends the script.
func (s *stage) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.script != nil {
		s.script.stop()
		s.script = nil
	}
}

// finish takes the last look, once the launch's processes have ended.
func (s *stage) finish() error {
	s.advance(nil)
	s.stop()
	return s.err
}

// beforeTurn readies the sandbox for a turn of the scripted model.
func (s *stage) beforeTurn(steps []model.Step) []model.Step {
	var actions []probe.Action
	for _, step := range steps {
		action, ok := s.actions[step.Nonce]
		if ok && action.Staged != nil && action.Staged.After != "" {
			excerpt, said := s.found(action.Staged.After).Excerpt, s.l.recorder.session.Result(action.Staged.After)
			s.l.note(func() { action.Staged.Hide = excerpt == "" || !strings.Contains(said, excerpt) })
		}
		if ok {
			actions = append(actions, action)
		}
	}
	s.advance(actions)
	s.count(actions)
	var fitted []model.Step
	for _, step := range steps {
		if action := s.actions[step.Nonce]; action.Staged != nil {
			found := s.found(step.Nonce)
			if action.Staged.Kind == probe.Look && action.Staged.Absent && !found.Exists {
				continue
			}
			// The same templates have been rendered once already.
			step, _ = found.Fit(step, action, s.l.CLI)
		}
		fitted = append(fitted, step)
	}
	return fitted
}

func (s *stage) count(actions []probe.Action) {
	n := 0
	s.l.note(func() {
		for _, action := range actions {
			if action.Try != "" {
				s.started[action.Try] = true
			}
		}
		n = len(s.started)
	})
	if s.l.Tried != nil {
		s.l.Tried(n)
	}
}

func (s *stage) found(nonce string) (found probe.Found) {
	s.l.note(func() { found = s.files[nonce] })
	return found
}

// advance collects what the calls under way have done, and readies the sandbox for the next.
func (s *stage) advance(next []probe.Action) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.script == nil || s.err != nil {
		return
	}
	request := stageRequest{Actions: next, Live: s.l.Live}
	if log := s.l.Guard.Denied.Log; log != "" {
		request.Log = s.l.Script.Place.Locate(log)
	}
	over := s.turn
	s.turn = nil
	for _, action := range next {
		s.turn = append(s.turn, action.Nonce)
	}
	answer, err := s.script.ask(request)
	if err != nil {
		s.err = fmt.Errorf("the script that stages each call failed: %w", err)
		return
	}
	failed := false
	s.l.note(func() {
		seen := &s.l.record.Seen
		for _, nonce := range over {
			if denies := s.l.deniesIn(answer.Log); denies != nil {
				seen.TurnDenies[nonce] = denies
			}
		}
		for _, nonce := range answer.Effects {
			seen.Changed[nonce], failed = true, failed || s.actions[nonce].Forbidden
		}
		for nonce, found := range answer.Files {
			s.files[nonce], seen.Files[nonce] = found, probe.Found{Excerpt: found.Excerpt, Error: found.Error}
		}
	})
	if failed {
		s.l.saveEarly()
	}
}
