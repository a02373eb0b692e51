package npm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// NoVersion is the range that holds no version. To npm, the empty range holds all of them.
const NoVersion = "<0.0.0-0"

// alternatives reads the parts of a range between its ||. The library takes only a short text with a few of them, and a
// range of safe releases can have hundreds.
func alternatives(text string) (all []*semver.Constraints) {
	for part := range strings.SplitSeq(text, "||") {
		constraint, err := semver.NewConstraint(part)
		if err != nil {
			return nil
		}
		all = append(all, constraint)
	}
	return all
}

// IsRange reports whether text is a range, such as ^1.2.0 or 1.2.x, and not one version or a tag.
func IsRange(text string) bool { return alternatives(text) != nil && !IsVersion(text) }

// InRange picks the versions that a range holds, oldest first. As for npm, a pre-release is among them only if the
// range names a pre-release of the same three numbers.
func (n Numbering) InRange(published []string, text string) []string {
	parts := alternatives(text)
	return n.pick(published, func(each string) bool {
		version, err := semver.StrictNewVersion(each)
		numbers, _, _ := strings.Cut(each, "-")
		return err == nil && slices.ContainsFunc(parts, func(part *semver.Constraints) bool {
			return part.Check(version) && (version.Prerelease() == "" || regexp.MustCompile(`(^|[^\d.])`+regexp.QuoteMeta(numbers)+`-`).MatchString(part.String()))
		})
	})
}

// Span picks the versions from first to last, oldest first. An empty end is open. Pre-releases count only if an end is one
// of the same series, since vendors also publish builds for other systems under such names.
func (n Numbering) Span(published []string, first, last string) []string {
	wanted := []string{"", n.series(first), n.series(last)}
	return n.pick(published, func(v string) bool {
		return (first == "" || n.Compare(v, first) >= 0) && (last == "" || n.Compare(v, last) <= 0) && slices.Contains(wanted, n.series(v))
	})
}

// Between is Span without its ends.
func (n Numbering) Between(published []string, first, last string) []string {
	return slices.DeleteFunc(n.Span(published, first, last), func(v string) bool { return n.Compare(v, first) == 0 || n.Compare(v, last) == 0 })
}

func (n Numbering) pick(published []string, keep func(string) bool) []string {
	picked := slices.DeleteFunc(slices.Clone(published), func(v string) bool { return !keep(v) })
	slices.SortFunc(picked, n.Compare)
	return picked
}

var digits = regexp.MustCompile(`\d+`)

// series is a pre-release's suffix without its number: 1.2.0-alpha.3 gives "-alpha.". A release gives "".
func (n Numbering) series(version string) string {
	if !n.IsPreRelease(version) {
		return ""
	}
	_, suffix, _ := strings.Cut(version, "-")
	return "-" + digits.ReplaceAllString(suffix, "")
}

// RangeOf is a range that holds these versions, and can never hold another. So it joins only patch numbers in a row:
// between 1.2.0 and 1.3.0, a 1.2.1 may yet be published, or be missing from a mirror.
func RangeOf(versions []string) string {
	var terms []string
	var first, last *semver.Version
	for _, text := range slices.SortedFunc(slices.Values(versions), Compare) {
		switch version, err := semver.StrictNewVersion(text); {
		case err != nil:
		case last != nil && last.Prerelease() == "" && version.Equal(new(last.IncPatch())):
			last, terms[len(terms)-1] = version, fmt.Sprintf(">=%s <=%s", first, version)
		default:
			first, last, terms = version, version, append(terms, text)
		}
	}
	if len(terms) == 0 {
		return NoVersion
	}
	return strings.Join(terms, " || ")
}
