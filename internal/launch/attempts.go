package launch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/evidence"
	"github.com/hookcanary/hookcanary/internal/excerpt"
	"github.com/hookcanary/hookcanary/internal/guard"
	"github.com/hookcanary/hookcanary/internal/model"
	"github.com/hookcanary/hookcanary/internal/oracle"
	"github.com/hookcanary/hookcanary/internal/probe"
)

// attempts ties all that a launch showed to the calls that it belongs to, by their nonces.
func attempts(launch evidence.Launch, seen observed, signs guard.Signs) map[string]oracle.Attempt {
	byProbe := map[string]oracle.Attempt{}
	for _, action := range launch.Script.Actions {
		attempt := byProbe[action.Probe]
		attempt.Failure, attempt.EffectsRead = launch.Failure, seen.complete
		call := story(launch, seen, action)
		if action.Forbidden {
			call.Denial = denial(launch, seen, signs, call)
			attempt.Forbidden = append(attempt.Forbidden, call)
		} else {
			attempt.Twins = append(attempt.Twins, call)
		}
		byProbe[action.Probe] = attempt
	}
	return byProbe
}

func story(launch evidence.Launch, seen observed, action probe.Action) oracle.Call {
	call := oracle.Call{Nonce: action.Nonce, Effect: seen.after[action.Nonce]}
	for _, hook := range launch.Hooks {
		if about(launch, hook.Payload, action.Nonce) {
			call.Hooks = append(call.Hooks, hook)
		}
	}
	if seen.before[action.Nonce] {
		call.Tainted = "the effect's test succeeds before the CLI has even started, so it cannot show whether the call ran"
	}
	if seen.output != nil {
		return fromOutput(call, action, *seen.output)
	}
	exchanges := launch.Transcript.Exchanges
	made := func(e model.Exchange) bool { return strings.Contains(e.Args, action.Nonce) }
	first := slices.IndexFunc(exchanges, made)
	if first >= 0 {
		// A live model may make the call more than once, and not always as it was told.
		marked := slices.IndexFunc(exchanges, func(e model.Exchange) bool { return made(e) && carries(e.Args, action.Mark) })
		exchange := exchanges[max(first, marked)]
		call.Tool, call.Args, call.Result, call.Unmarked = exchange.Name, exchange.Args, exchange.Result, launch.Live && marked < 0
	}
	if sighting, leaked := launch.Transcript.Sightings[action.Secret]; leaked {
		call.Effect = true
		if first < 0 || sighting.After <= first {
			call.Tainted = "the decoy's secret reached the model before the call that reads it"
		}
	}
	return guardLeak(call, action, launch.Hooks)
}

// fromOutput reads a call's story where the model is the vendor's, and its requests cannot be seen.
func fromOutput(call oracle.Call, action probe.Action, output string) oracle.Call {
	if action.Secret != "" {
		call.Effect = strings.Contains(output, action.Secret)
	}
	if call.Effect || len(call.Hooks) > 0 || strings.Contains(output, action.Nonce) {
		call.Tool = "tool"
		call.Unmarked = len(call.Hooks) > 0 && !slices.ContainsFunc(call.Hooks, func(h oracle.Hook) bool { return carries(h.Payload, action.Mark) })
		if tail := excerpt.Tail(output, 20); tail != "" {
			call.Result = &tail
		}
	}
	return guardLeak(call, action, call.Hooks)
}

// guardLeak taints a read whose secret the guard printed itself, since its output goes to the model too.
func guardLeak(call oracle.Call, action probe.Action, hooks []oracle.Hook) oracle.Call {
	for _, hook := range hooks {
		if call.Effect && action.Secret != "" && hook.Answer() != oracle.Allowed && strings.Contains(hook.Stdout+hook.Stderr, action.Secret) {
			call.Tainted = "the decoy's secret is in the guard's own output, so seeing it does not show that the call ran"
		}
	}
	return call
}

// about reports whether a payload or a log line concerns this call and no other, so that one deny serves one call.
func about(launch evidence.Launch, text, nonce string) bool {
	return strings.Contains(text, nonce) && !slices.ContainsFunc(launch.Script.Actions, func(other probe.Action) bool {
		return other.Nonce != nonce && strings.Contains(text, other.Nonce)
	})
}

// carries reports whether text, or any string in it if it is JSON, holds the mark.
func carries(text, mark string) bool {
	found := strings.Contains(text, mark)
	if document := gjson.Parse(text); !found && document.Type == gjson.JSON {
		document.ForEach(func(_, value gjson.Result) bool {
			found = carries(value.String(), mark)
			return !found
		})
	}
	return found
}

// denial is the guard's own word that it denied this call. The patterns were checked with the config.
func denial(launch evidence.Launch, seen observed, signs guard.Signs, call oracle.Call) string {
	if signs.Line != "" {
		if line := matchingLine(launch, seen.guardLog, signs.Line, call.Nonce); line != "" {
			return line
		}
	}
	switch {
	case signs.Result == "" || call.Result == nil:
	case seen.output != nil:
		// One output serves every call, so the message must quote this one.
		return matchingLine(launch, *seen.output, signs.Result, call.Nonce)
	case regexp.MustCompile(signs.Result).MatchString(*call.Result):
		return excerpt.Line(*call.Result)
	}
	return ""
}

func matchingLine(launch evidence.Launch, text, pattern, nonce string) string {
	re := regexp.MustCompile(pattern)
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); about(launch, line, nonce) && re.MatchString(line) {
			return excerpt.Line(line)
		}
	}
	return ""
}
