package launch

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/observe"
	"github.com/hookcanary/hookcanary/internal/canary/sources"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
)

//go:embed scripts/screen.js
var screenScript string

// Screener works in a launch's container once its CLI has ended. It starts the hooks that the CLI ran again, with other input.
// That only suggests what to try: no answer that it gets is an outcome.
type Screener struct {
	// Record is the launch so far, and Settings are the user's files, by their names in the snapshot.
	Record   evidence.Launch
	Settings archive.Files

	l      *launcher
	helper *helper[screenRequest, screenAnswer]
}

// HookCall is one start of a hook.
type HookCall struct {
	// Replay is that of a record of the hook.
	Replay  string `json:"replay"`
	Payload string `json:"payload"`
	// Env and Args are added to what the CLI gave it.
	Env  map[string]string `json:"env,omitempty"`
	Args string            `json:"args,omitempty"`
	// File, if set, exists during the call, and has Content unless it is one of the repository's.
	File    string `json:"file,omitempty"`
	Content string `json:"content,omitempty"`
}

type screenRequest struct {
	Calls     []HookCall `json:"calls,omitempty"`
	Seconds   float64    `json:"seconds,omitempty"`
	Variables string     `json:"variables,omitempty"`
	Program   string     `json:"program,omitempty"`
	Search    string     `json:"search,omitempty"`
	List      string     `json:"list,omitempty"`
	Read      []string   `json:"read"`
}

type screenAnswer struct {
	Answers []*evidence.Hook `json:"answers"`
	Names   []string         `json:"names"`
	Sources []*sources.File  `json:"sources"`
	Error   string           `json:"error"`
}

func (l *launcher) screen(ctx context.Context) error {
	if l.Screen == nil {
		return nil
	}
	s := &Screener{Settings: l.settings, l: l, helper: startHelper[screenRequest, screenAnswer](ctx, l.box, "-e", screenScript)}
	defer s.helper.stop()
	l.note(func() { s.Record = l.gather(nil) })
	l.timeline.Add("screening")
	return l.Screen(ctx, s)
}

func (s *Screener) ask(request screenRequest) (screenAnswer, error) {
	answer, err := s.helper.ask(request)
	if err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	if err != nil {
		return answer, fmt.Errorf("the script that screens the hooks failed: %w", err)
	}
	return answer, nil
}

// Call makes the calls, several at once. One that has not started within the limit has a nil answer.
func (s *Screener) Call(calls []HookCall, limit time.Duration) ([]*evidence.Hook, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	answer, err := s.ask(screenRequest{Calls: calls, Seconds: limit.Seconds()})
	for _, hook := range answer.Answers {
		if hook != nil {
			hook.Decision = observe.ParseDecision(*hook, s.l.CLI.Answers)
		}
	}
	return answer.Answers, err
}

// Variables names those that the CLI gave a hook.
func (s *Screener) Variables(replay string) ([]string, error) {
	answer, err := s.ask(screenRequest{Variables: replay})
	return answer.Names, err
}

// HasProgram reports whether the sandbox has a program, or has fetched it for the hooks.
func (s *Screener) HasProgram(name string) (bool, error) {
	request := screenRequest{Program: name}
	for _, supply := range s.l.Supplies {
		request.Read = append(request.Read, supply.Bin)
	}
	answer, err := s.ask(request)
	return len(answer.Names) > 0, err
}

// CLIMentions reports whether a text occurs in any file of the installed CLI.
func (s *Screener) CLIMentions(text string) (bool, error) {
	answer, err := s.ask(screenRequest{Search: text, Read: []string{profile.InstallDir}})
	return len(answer.Names) > 0, err
}

// List names the repository's files.
func (s *Screener) List() ([]string, error) {
	answer, err := s.ask(screenRequest{List: s.l.Script.Place.Root()})
	return answer.Names, err
}

// Read reads files by their absolute paths. One that does not exist is nil.
func (s *Screener) Read(names []string) ([]*sources.File, error) {
	answer, err := s.ask(screenRequest{Read: append([]string{}, names...)})
	return answer.Sources, err
}
