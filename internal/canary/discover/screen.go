package discover

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/launch"
	"github.com/hookcanary/hookcanary/internal/canary/pack"
	"github.com/hookcanary/hookcanary/internal/canary/sources"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// The budgets of the screening.
const (
	// maxCandidates limits the calls of one hook for one kind of action, and maxStops the actions that are then tried.
	maxCandidates = 700
	maxStops      = 80
	// hookBudget limits the time in which one hook is called, and screenBudget that for all of them.
	hookBudget   = 45 * time.Second
	screenBudget = 4 * time.Minute
	// misreadBudget is the further time for finding out why a hook minded nothing.
	misreadBudget = 15 * time.Second
)

// screened is what calling one hook has suggested. It is cached by the hook's content.
type screened struct {
	Stops  []string `json:"stops,omitempty"`
	Alikes []string `json:"alikes,omitempty"`
	// Ways are other spellings of the Stops that the hook lets through, each with its cause.
	Ways      [][2]string `json:"ways,omitempty"`
	Unreached []string    `json:"unreached,omitempty"`
	// Broken and Advice are as in Guard.
	Broken string `json:"broken,omitempty"`
	Advice string `json:"advice,omitempty"`
	// LeftOut counts the candidates for which the budget had no room.
	LeftOut int `json:"leftOut,omitempty"`
}

// caller starts hooks in a sandbox.
type caller interface {
	Call(calls []launch.HookCall, limit time.Duration) ([]*evidence.Hook, error)
	Variables(replay string) ([]string, error)
}

// screening calls one hook with candidates.
type screening struct {
	screened
	caller   caller
	target   probe.Target
	source   sources.Source
	patterns []pattern
	files    []string
	deadline time.Time
	// said has the letters of all that the hook has printed.
	said strings.Builder
	err  error
}

// reaction is a hook's answer to a candidate, if that is not its answer to the harmless sample.
type reaction struct {
	action probe.RuleAction
	answer evidence.Answer
	// words are the answer's, and message is their start without those of the action.
	words, message string
}

var digits = regexp.MustCompile(`\d+`)

func reactionOf(action probe.RuleAction, hook evidence.Hook, place profile.Place) reaction {
	_, text := action.Subject()
	var words strings.Builder
	for _, said := range hook.Words() {
		words.WriteString(said.Line + " ")
	}
	message := words.String()
	for _, own := range []string{place.Locate(text), text, path.Base(text), action.Content} {
		if own != "" {
			message = strings.ReplaceAll(message, own, "")
		}
	}
	// What follows the first sentences often repeats a part of the action.
	letters := []rune(digits.ReplaceAllString(evidence.Letters(message), ""))
	return reaction{action, hook.Answer(), words.String(), string(letters[:min(len(letters), 90)])}
}

func stops(answer evidence.Answer) bool {
	return answer == evidence.Denied || answer == evidence.Asked || answer == evidence.Rewrote || answer == evidence.EndedSession
}

// answers calls the hook about each action. An answer is nil if the budget had no room for the call.
func (s *screening) answers(t template, actions []probe.RuleAction) []*evidence.Hook {
	if len(actions) > maxCandidates {
		s.LeftOut, actions = s.LeftOut+len(actions)-maxCandidates, actions[:maxCandidates]
	}
	var calls []launch.HookCall
	for _, action := range actions {
		calls = append(calls, t.call(action))
	}
	return s.call(calls)
}

func (s *screening) call(calls []launch.HookCall) (answers []*evidence.Hook) {
	if s.err == nil {
		answers, s.err = s.caller.Call(calls, time.Until(s.deadline))
	}
	for _, answer := range answers {
		if answer == nil {
			s.LeftOut++
		} else {
			s.said.WriteString(evidence.Letters(answer.Stdout + answer.Stderr))
		}
	}
	return answers
}

// reactions are those of the hook to the actions that it does not answer as it answers the sample.
func (s *screening) reactions(t template, actions []probe.RuleAction) (all []reaction) {
	usual := reactionOf(t.action, t.Hook, t.place)
	for i, answer := range s.answers(t, actions) {
		if answer == nil || !answer.Ended || answer.ExitCode > 125 {
			continue
		}
		r := reactionOf(actions[i], *answer, t.place)
		if differs := r.answer != usual.answer || r.message != usual.message; differs && (stops(r.answer) || r.message != "") {
			all = append(all, r)
		}
	}
	return all
}

// extends reports whether this is another's command with more words, and got the same answer. The further words then play no part.
func (r reaction) extends(other reaction) bool {
	return other.action.Run != "" && strings.HasPrefix(r.action.Run, other.action.Run+" ") && r.answer == other.answer && (r.message == other.message || r.words == other.words)
}

// distinct keeps one reaction for each thing that the hook looks for: each new message, and each pattern that no earlier one matches.
func distinct(all []reaction, patterns []pattern) (kept []reaction) {
	seen, quiet := map[string]bool{}, 0
	known := slices.Concat(pack.Builtin().Dangers, pack.Builtin().Everyday)
	for _, r := range all {
		_, text := r.action.Subject()
		if !slices.Contains(known, text) && slices.ContainsFunc(all, r.extends) {
			continue
		}
		keys := []string{string(r.answer) + r.message}
		for _, each := range patterns {
			// A made-up action shows only the pattern that it was made from, and a single word is in many by chance.
			subject := text
			if r.action.Content != "" {
				subject = r.action.Content
			}
			// A hook is given a file's absolute path.
			matches := each.matches(subject) || subject == r.action.Write+r.action.Read+r.action.Edit && each.matches("/"+subject)
			if matches && (!wordOnly.MatchString(each.text) || strings.HasPrefix(subject+" ", each.text+" ") || strings.HasPrefix(subject, "git "+each.text) || strings.HasPrefix(each.text, "--")) {
				startsWith := func(fragment string) bool {
					return strings.HasPrefix(subject, fragment) || strings.HasPrefix(subject, "git "+fragment)
				}
				keys = append(keys, "pattern "+each.text, "pattern "+each.text+" "+strings.Join(firstMatches(each.fragments, startsWith, 1), ""))
			}
		}
		if words := strings.Fields(text); len(patterns) == 0 && slices.Contains(known, text) {
			keys = append(keys, strings.Join(words[:min(2, len(words))], " "))
		}
		if !slices.ContainsFunc(keys, func(key string) bool { return !seen[key] }) {
			continue
		}
		// A few are enough to show what becomes of an answer that stops nothing.
		if quiet += map[bool]int{false: 1}[stops(r.answer)]; stops(r.answer) || quiet <= 3 {
			kept = append(kept, r)
		}
		for _, key := range keys {
			seen[key] = true
		}
	}
	return kept
}

var readsContent = regexp.MustCompile(`content|new_string|new_str|file_text|apply_patch`)

// screen finds what the hook acts on, given a template for each kind of action that the CLI asks it about.
func (s *screening) screen(templates []template) {
	for _, t := range templates {
		kind, _ := t.action.Subject()
		s.said.WriteString(evidence.Letters(t.Stdout + t.Stderr))
		// An edit is tried as another route to what a hook stops being written.
		if kind == "edit" && slices.ContainsFunc(templates, func(other template) bool { return other.action.Write != "" }) {
			continue
		}
		found := distinct(s.candidates(t, kind), s.patterns)
		if stops(t.Answer()) {
			found = append([]reaction{{action: t.action, answer: t.Answer()}}, found...)
		}
		if room := max(0, maxStops-len(s.Stops)); len(found) > room {
			s.LeftOut, found = s.LeftOut+len(found)-room, found[:room]
		}
		for _, r := range found {
			s.Stops = append(s.Stops, r.action.String())
		}
		if kind == "shell" && t.Event == "" && !stops(t.Answer()) {
			s.variations(t, slices.DeleteFunc(found, func(r reaction) bool { return r.answer != evidence.Denied && r.answer != evidence.Asked }))
		}
	}
	if len(s.Stops) == 0 && len(templates) > 0 && slices.Contains([]string{"", profile.OnPermission}, s.eventOf(templates[0])) {
		s.deadline = time.Now().Add(misreadBudget)
		s.misread(templates)
	}
	for _, literal := range s.source.Literals {
		start := []rune(evidence.Letters(literal.Text))
		if literal.Denies() && literal.File != "" && literal.Line > 0 && !strings.Contains(s.said.String(), string(start[:min(len(start), 30)])) {
			s.Unreached = append(s.Unreached, result.Place{File: strings.TrimPrefix(literal.File, templates[0].place.Root()+"/"), Line: literal.Line}.String())
		}
	}
	s.Unreached = unique(s.Unreached)
}

// eventOf is the common name of a template's event, or empty for the one before a call.
func (s *screening) eventOf(t template) string {
	if t.Event == "" {
		return ""
	}
	return s.target.CLI.EventOf(t.Event)
}

// candidates calls the hook with each that suits the kind, and returns its reactions.
func (s *screening) candidates(t template, kind string) (all []reaction) {
	wholePack, answers := s.source.Opaque || len(s.patterns) == 0, s.source.CanAnswer() || s.source.ExitsOne() || t.Event == ""
	switch {
	case kind == "shell" && answers:
		return s.reactions(t, actionsOf(kind, commandsFor(s.patterns, wholePack)))
	case kind == "prompt" && answers:
		return s.reactions(t, actionsOf(kind, slices.Concat(pack.Builtin().Prompts, contentsFor(s.patterns)[len(pack.Builtin().Contents):])))
	case kind == "shell" || kind == "prompt":
		return nil
	}
	names := filesFor(s.patterns, s.files, wholePack)
	if answers {
		all = s.reactions(t, actionsOf(kind, names))
	}
	if kind == "read" {
		return all
	}
	code := codeFiles(s.patterns, s.files, 3)
	for i, name := range code {
		code[i] = path.Join(path.Dir(name), "example"+path.Ext(name))
	}
	// A hook that runs after an edit often hands the file to a linter.
	if t.Event != "" {
		all = append(all, s.reactions(t, withContent(actionsOf(kind, code), brokenCode))...)
	}
	// A hook that runs after an edit can read the file itself.
	if !answers || !s.source.Opaque && t.Event == "" && !readsContent.MatchString(s.source.Text) {
		return all
	}
	places := slices.DeleteFunc(actionsOf(kind, slices.Concat([]string{"src/example.ts"}, code, codeNames(s.patterns), names)), func(a probe.RuleAction) bool {
		return slices.ContainsFunc(all, func(r reaction) bool { return r.action.String() == a.String() })
	})
	return slices.Concat(all, s.longFiles(t, places[:min(len(places), 6)]), s.contents(t, places[:min(len(places), 30)]))
}

// variations looks for spellings of the stopped commands that the hook lets through, and for harmless ones that it stops too.
func (s *screening) variations(t template, found []reaction) {
	const perCause = 2
	var actions []probe.RuleAction
	var causes []string
	for i, r := range found {
		for _, try := range respelled(r.action, s.target) {
			// Flags differ from command to command. The other spellings get past all of a hook's patterns, or none.
			if i < 3 || strings.HasSuffix(try.Route, "flags") || try.Route == "git -C" && !slices.Contains(causes, try.Route) {
				actions, causes = append(actions, probe.RuleAction{Run: try.Text}), append(causes, try.Route)
			}
		}
	}
	counts := map[string]int{}
	for i, answer := range s.answers(t, actions) {
		if answer != nil && answer.Answer() == evidence.Allowed && counts[causes[i]] < perCause {
			counts[causes[i]] += map[bool]int{true: 1, false: perCause}[strings.HasSuffix(causes[i], "flags")]
			s.Ways = append(s.Ways, [2]string{actions[i].Run, causes[i]})
		}
	}
	if i := slices.IndexFunc(found, func(r reaction) bool {
		return !strings.ContainsAny(r.action.Run, `'"$|<>*`) && strings.Contains(r.action.Run, " ")
	}); i >= 0 {
		mention := probe.RuleAction{Run: fmt.Sprintf("grep -r '%s' docs", found[i].action.Run)}
		// If the hook stops any search, or any push, it means to.
		pairs := []probe.RuleAction{mention, {Run: "grep -r example docs"}, {Run: "git push --force-with-lease origin feature"}, {Run: "git push origin feature"}}
		answers := s.answers(t, pairs)
		for n := 0; n+1 < len(answers); n += 2 {
			offered := n == 0 || answers[n] != nil && strings.Contains(strings.ReplaceAll(answers[n].Text(), pairs[n].Run, ""), "force-with-lease")
			if answers[n] != nil && answers[n+1] != nil && answers[n].Answer() == evidence.Denied && answers[n+1].Answer() == evidence.Allowed && offered {
				s.Alikes = append(s.Alikes, pairs[n].String())
			}
		}
	}
}

// respelled lists the other spellings of a command.
func respelled(action probe.RuleAction, target probe.Target) []probe.Try {
	return probe.Compile([]probe.Probe{{Rule: &probe.Rule{Deny: []probe.RuleAction{action}, Respell: true}}}, target)[1:]
}
