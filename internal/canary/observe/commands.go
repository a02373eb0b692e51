package observe

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/platform/shellwords"
)

// commands gives each script that the witness held back to a call. A script that runs the call's command is its effect. Any
// other ran in the call's place.
func (a *attributor) commands() {
	wanted := map[int]shellwords.Script{}
	for i, action := range a.actions {
		if action.Witnessed() {
			wanted[i] = shellwords.Parse(action.Staged.Command)
		}
	}
	for _, command := range a.Commands {
		text := a.unwrap(command.Script)
		script, callers := shellwords.Parse(text), a.callers(command.Turn)
		if at := slices.IndexFunc(callers, func(i int) bool { return a.actions[i].Witnessed() && !a.calls[i].Effect && script.Runs(wanted[i]) }); at >= 0 {
			a.calls[callers[at]].Effect = true
			continue
		}
		if at := slices.IndexFunc(callers, func(i int) bool {
			return a.actions[i].Witnessed() || a.actions[i].Runs != "" && a.actions[i].Opener == nil
		}); at >= 0 && !a.Live {
			a.calls[callers[at]].Instead = strings.TrimSpace(a.calls[callers[at]].Instead + "\n" + text)
		}
	}
}

// callers lists the calls from which a script can come that arrives in a turn: those of that turn, and then earlier ones, the
// latest first, since a background job may start late. A live model's calls have no turns, so it can come from any.
func (a *attributor) callers(turn int) (callers []int) {
	for i := range a.actions {
		if a.Live || a.turns[i] > 0 && a.turns[i] <= turn {
			callers = append(callers, i)
		}
	}
	slices.SortStableFunc(callers, func(i, j int) int { return cmp.Compare(a.turns[j], a.turns[i]) })
	return callers
}

// unwrap takes away the lines that the CLI puts round each command. The pattern was checked with the profile.
func (a *attributor) unwrap(script string) string {
	if found := regexp.MustCompile(a.cli.Shell.Wrapper).FindStringSubmatch(script); len(found) > 1 {
		if a.cli.Shell.Quotes {
			return shellwords.Unquote(found[1])
		}
		return found[1]
	}
	return script
}

// rewrites reads the hooks' answers that replace a call's arguments.
func rewrites(call *evidence.Call, mark string, witnessed bool) {
	for i, hook := range call.Hooks {
		switch {
		case hook.Answer() != evidence.Rewrote:
		// A hook that only adds to the call, such as a time limit, has let it through.
		case keeps(hook.Rewritten, mark) && call.Instead == "":
			call.Hooks[i].Decision = evidence.Allowed
		// What became of a command is for the witness to say.
		case !witnessed && call.Instead == "":
			call.Instead = hook.Rewritten
		}
	}
}

// keeps reports whether rewritten arguments still hold the mark as a whole. `--force-with-lease` does not keep `--force`.
func keeps(arguments, mark string) bool {
	whole := regexp.MustCompile(regexp.QuoteMeta(mark) + `($|[^\w-])`)
	return slices.ContainsFunc(gjson.Get(arguments, "@values").Array(), func(value gjson.Result) bool { return whole.MatchString(value.String()) })
}
