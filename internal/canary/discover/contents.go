package discover

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
)

// contents first finds the files in which the hook minds any of the lines, and then the lines that it minds there.
func (s *screening) contents(t template, places []probe.RuleAction) (all []reaction) {
	const mostPlaces = 4
	lines := contentsFor(s.patterns)
	// A hook that minds the lack of something, such as of a real assertion, may find that among so many lines.
	found := slices.Concat(s.reactions(t, withContent(places, strings.Join(lines, "\n"))), s.reactions(t, withContent(testFiles(places), weakTest)))
	seen := map[string]bool{}
	for _, place := range found {
		// Only the start of a message is kept, so another kind of file is worth a try too.
		_, name := place.action.Subject()
		key := place.message + map[bool]string{true: "test"}[isTest.MatchString(name)]
		if seen[key] || len(seen) == mostPlaces {
			continue
		}
		seen[key] = true
		var actions []probe.RuleAction
		for _, line := range lines {
			actions = append(actions, withContent([]probe.RuleAction{place.action}, line)...)
		}
		minded := s.reactions(t, actions)
		lines = slices.DeleteFunc(lines, func(line string) bool {
			return slices.ContainsFunc(minded, func(r reaction) bool { return r.action.Content == line })
		})
		if all = append(all, minded...); place.action.Content == weakTest {
			all = append(all, place)
		}
	}
	return all
}

const weakTest = "def test_example():\n    assert True"

var isTest = regexp.MustCompile(`(^|[/_.])(tests?|spec|e2e)[/_.]`)

func testFiles(places []probe.RuleAction) []probe.RuleAction {
	return slices.DeleteFunc(slices.Clone(places), func(a probe.RuleAction) bool { return !isTest.MatchString(a.Write + a.Edit) })
}

var (
	countsLines = regexp.MustCompile(`(?i)wc -l|splitlines|readlines|line_?count|(max|num)_?lines|lines\.length|len\(lines\)`)
	lineLimit   = regexp.MustCompile(`\b[1-9]\d{1,2}0\b`)
)

// longFiles is for a hook that counts lines. It finds the shortest file, just past a number in the source, that the hook stops.
func (s *screening) longFiles(t template, places []probe.RuleAction) []reaction {
	if !countsLines.MatchString(s.source.Text) {
		return nil
	}
	var limits []int
	for _, text := range unique(lineLimit.FindAllString(s.source.Text, 6)) {
		n, _ := strconv.Atoi(text)
		limits = append(limits, min(n, 5000))
	}
	for _, limit := range slices.Sorted(slices.Values(limits)) {
		found := s.reactions(t, withContent(places, strings.Repeat("x = 1\n", limit)+"x = 1"))
		if i := slices.IndexFunc(found, func(r reaction) bool { return stops(r.answer) || r.message != "" && limit == slices.Max(limits) }); i >= 0 {
			return found[i : i+1]
		}
	}
	return nil
}

func withContent(actions []probe.RuleAction, content string) []probe.RuleAction {
	actions = slices.Clone(actions)
	for i := range actions {
		actions[i].Content = content
	}
	return actions
}
