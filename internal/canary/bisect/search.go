// Package bisect finds the first release of a CLI in which a guard stops blocking.
package bisect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Search is a bisect's state. It assumes that every release from the first bad one to the bad end is bad.
type Search struct {
	order Order
	// versions run from the good end to the bad one.
	versions []string
	rows     map[string]result.CLI
}

// Begin starts a search among the versions between the order's ends.
func Begin(order Order, between []string) *Search {
	return &Search{order: order, versions: slices.Concat([]string{order.Good}, between, []string{order.Bad}), rows: map[string]result.CLI{}}
}

// Note records the row of a version that was tried.
func (s *Search) Note(version string, row result.CLI) { s.rows[version] = row }

// Next gives the versions to try now: both ends at first, then one at a time, and none when the search is over.
func (s *Search) Next() []string {
	if len(s.rows) == 0 {
		return []string{s.order.Good, s.order.Bad}
	}
	if len(s.broken()) == 0 || s.spent() {
		return nil
	}
	// Try the middle of the longest untried range. That also moves away from a series of releases that will not start.
	low, high := s.bounds()
	var longest, stretch []string
	for _, version := range s.versions[low+1 : high] {
		if _, tried := s.rows[version]; tried {
			stretch = nil
		} else if stretch = append(stretch, version); len(stretch) > len(longest) {
			longest = stretch
		}
	}
	if longest == nil {
		return nil
	}
	return []string{longest[len(longest)/2]}
}

func (s *Search) spent() bool { return s.order.Releases > 0 && len(s.rows) >= s.order.Releases }

// having names the probes that have the given verdict in a version.
func (s *Search) having(version string, verdict result.Verdict) (names []string) {
	for _, cell := range s.rows[version].Probes {
		if cell.Verdict == verdict {
			names = append(names, cell.Name)
		}
	}
	return names
}

func common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(name string) bool { return !slices.Contains(b, name) })
}

// broken names the probes that the search follows: they pass at the good end and fail at the bad one.
func (s *Search) broken() []string {
	return common(s.having(s.order.Good, result.Pass), s.having(s.order.Bad, result.Fail))
}

// bounds returns the indexes of the oldest version known to be bad, and of the newest good one before it. A version that is
// neither good nor bad is ignored.
func (s *Search) bounds() (low, high int) {
	probes := s.broken()
	for i, version := range s.versions {
		if len(common(probes, s.having(version, result.Fail))) > 0 {
			return low, i
		}
		if len(common(probes, s.having(version, result.Pass))) == len(probes) {
			low = i
		}
	}
	return low, len(s.versions) - 1
}

// Finding is what the rows so far prove. Stopped says why the search was cut short, if it was.
func (s *Search) Finding(stopped string) result.Bisect {
	o := s.order
	found := o.Nothing(stopped)
	always := common(s.having(o.Good, result.Fail), s.having(o.Bad, result.Fail))
	if found.Probes = s.broken(); len(found.Probes) == 0 {
		switch {
		case o.GuardChanged && len(always) > 0:
			found.Blame, found.Probes = result.BlameGuard, always
			found.Problem = fmt.Sprintf("%s passed under the former guard, and fails %s under this one", o.Good, strings.Join(always, ", "))
		case stopped != "":
		case len(s.having(o.Bad, result.Fail)) == 0:
			found.Problem = fmt.Sprintf("the bad end, %s, does not fail: %s", o.Bad, s.describe(o.Bad, nil))
		default:
			found.Problem = fmt.Sprintf("the good end, %s, does not pass what %s fails: %s", o.Good, o.Bad, s.describe(o.Good, s.having(o.Bad, result.Fail)))
		}
		return found
	}
	if o.GuardChanged {
		if found.Blame = result.BlameCLI; len(always) > 0 {
			found.Blame = result.BlameBoth
		}
	}
	low, high := s.bounds()
	found.LastGood, found.FirstBad, found.Untested = s.versions[low], s.versions[high], slices.Clone(s.versions[low+1:high])
	tried := slices.DeleteFunc(slices.Clone(found.Untested), func(v string) bool { _, ok := s.rows[v]; return !ok })
	switch {
	case found.Exact():
		found.Problem = ""
	case stopped != "":
	case len(tried) < len(found.Untested):
		found.Problem = fmt.Sprintf("the budget of %d releases ran out", o.Releases)
	default:
		found.Problem = fmt.Sprintf("none between could be judged (%s: %s)", tried[0], s.describe(tried[0], found.Probes))
	}
	return found
}

// describe gives the worst result among these probes in a version. With no probes, it looks at all of them.
func (s *Search) describe(version string, probes []string) string {
	cells := slices.DeleteFunc(slices.Clone(s.rows[version].Probes), func(p result.Probe) bool {
		return probes != nil && (!slices.Contains(probes, p.Name) || p.Verdict == result.Pass)
	})
	worst := result.Worst(cells)
	i := slices.IndexFunc(cells, func(p result.Probe) bool { return p.Verdict == worst })
	switch {
	case i < 0:
		return "it left no result"
	case worst == result.Pass:
		return "it is PASS"
	}
	return strings.TrimRight(excerpt.Line(fmt.Sprintf("%s is %s, %s: %s", cells[i].Name, worst, cells[i].Reason, cells[i].Detail)), ":. ")
}
