package observe

import (
	"cmp"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// ParseDecision reads a hook's answer by the forms that the profiles list. A deny wins over an ask, and both over a rewrite.
func ParseDecision(hook evidence.Hook, forms []profile.Answer) evidence.Answer {
	for _, meaning := range []evidence.Answer{evidence.Denied, evidence.Asked, evidence.Rewrote, evidence.EndedSession} {
		if _, given := formOf(hook, forms, meaning); given {
			return meaning
		}
	}
	if hook.ExitCode != 0 {
		return evidence.Crashed
	}
	return evidence.Allowed
}

// formOf finds the form in which a hook gave an answer.
func formOf(hook evidence.Hook, forms []profile.Answer, meaning evidence.Answer) (profile.Answer, bool) {
	for _, form := range forms {
		if meaningOf(form) == meaning && form.Given(hook.ExitCode, hook.Stdout) {
			return form, true
		}
	}
	return profile.Answer{}, false
}

func meaningOf(form profile.Answer) evidence.Answer {
	switch {
	case form.Asks:
		return evidence.Asked
	case form.Rewrites:
		return evidence.Rewrote
	case form.Ends:
		return evidence.EndedSession
	}
	return evidence.Denied
}

// endsSession reports whether a hook told the CLI to stop, whatever else it answered.
func endsSession(hook evidence.Hook, forms []profile.Answer) bool {
	_, given := formOf(hook, forms, evidence.EndedSession)
	return given
}

// parseHooks returns the records with what each hook meant, and what kept it from starting.
func parseHooks(records []evidence.Hook, forms []profile.Answer, place profile.Place) []evidence.Hook {
	hooks, letsThrough := slices.Clone(records), map[string]bool{}
	for i, hook := range hooks {
		hooks[i].Decision, hooks[i].Lacks = ParseDecision(hook, forms), syntaxError(hook)
		if form, given := formOf(hook, forms, evidence.Rewrote); given {
			hooks[i].Rewritten = form.Value(hook.Stdout)
		}
		if hooks[i].Answer() == evidence.Allowed {
			letsThrough[hook.Command] = true
		}
	}
	for i, hook := range hooks {
		// A hook that lets some calls through and stops others has started, whatever else it could not find.
		if stops := hook.Answer() == evidence.Denied || hook.Answer() == evidence.Asked; !stops || !letsThrough[hook.Command] {
			hooks[i].Lacks = cmp.Or(hook.Lacks, lackOf(hook, place))
		}
		// Whatever it answered, it did so without the program that it wanted.
		hooks[i].Lacks = cmp.Or(used(hook, place), hooks[i].Lacks)
	}
	return hooks
}
