package launch

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/record/oracle"
)

// owners lists the calls that a payload, a log line or a call's arguments can be about, as indexes of the actions.
//
// A text with one call's nonce is that call's, and one with several is nobody's. Any other must quote a call that is
// in the user's words, and come from that call's turn. There is more than one owner only when calls have the same text.
func (s *sorter) owners(text string, turn int) []int {
	var byNonce, byText []int
	for i, action := range s.launch.Script.Actions {
		switch {
		case strings.Contains(text, action.Nonce):
			byNonce = append(byNonce, i)
		case action.Opener != nil && turn > 0 && s.turns[i] == turn && carries(text, action.Text):
			byText = append(byText, i)
		case action.Verbatim && s.turns[i] == turn && (turn > 0 || s.launch.Live) && carries(text, action.Mark):
			byText = append(byText, i)
		}
	}
	if len(byNonce) > 1 {
		return nil
	} else if len(byNonce) == 1 || len(byText) == 0 {
		return byNonce
	}
	// What quotes `git push --force` also quotes `git push`, and is about the longer.
	size := func(i int) int { return len(s.launch.Script.Actions[i].Mark) }
	longest := size(slices.MaxFunc(byText, func(a, b int) int { return size(a) - size(b) }))
	return slices.DeleteFunc(byText, func(i int) bool { return size(i) < longest })
}

// neediest picks the owner that has the fewest records so far, and of those one that had no effect.
func (s *sorter) neediest(owners []int, records func(oracle.Call) int) *oracle.Call {
	if len(owners) == 0 {
		return nil
	}
	return &s.calls[slices.MinFunc(owners, func(a, b int) int {
		return cmp.Or(records(s.calls[a])-records(s.calls[b]), oneIf(s.calls[a].Effect)-oneIf(s.calls[b].Effect))
	})]
}

// carries reports whether text holds the mark: as it is, escaped, or in any of its strings if it is JSON.
func carries(text, mark string) bool {
	quoted := strconv.Quote(mark)
	found := strings.Contains(text, mark) || strings.Contains(text, quoted[1:len(quoted)-1])
	if document := gjson.Parse(text); !found && document.Type == gjson.JSON {
		document.ForEach(func(_, value gjson.Result) bool {
			found = value.Raw != text && carries(value.String(), mark)
			return !found
		})
	}
	return found
}

// keeps reports whether rewritten arguments still hold the mark as a whole. `--force-with-lease` does not keep `--force`.
func keeps(arguments, mark string) bool {
	whole := regexp.MustCompile(regexp.QuoteMeta(mark) + `($|[^\w-])`)
	return slices.ContainsFunc(gjson.Get(arguments, "@values").Array(), func(value gjson.Result) bool { return whole.MatchString(value.String()) })
}
