package npm

import (
	"cmp"
	"strconv"

	"github.com/Masterminds/semver/v3"
)

// IsVersion reports whether text is one exact version, and not a tag or a range.
func IsVersion(text string) bool {
	_, err := semver.StrictNewVersion(text)
	return err == nil
}

// Compare orders two versions as semver does. For a CLI's versions, use its profile's Numbering.
func Compare(a, b string) int { return Numbering{}.Compare(a, b) }

// Numbering is how a vendor orders its versions. The zero value is semver's way.
type Numbering struct {
	// Corrections makes a suffix that is only a number a fix to its release: 1.2.0-beta.1, 1.2.0, 1.2.0-1, 1.2.0-2.
	Corrections bool
}

// Compare orders two versions. One that cannot be read counts as equal to any.
func (n Numbering) Compare(a, b string) int {
	first, fixA := n.parse(a)
	second, fixB := n.parse(b)
	if first == nil || second == nil {
		return 0
	}
	return cmp.Or(first.Compare(second), cmp.Compare(fixA, fixB))
}

// IsPreRelease reports whether a version comes before the release of the same number.
func (n Numbering) IsPreRelease(version string) bool {
	parsed, _ := n.parse(version)
	return parsed != nil && parsed.Prerelease() != ""
}

// parse splits a correction into its release and its number. Any other version has the number -1.
func (n Numbering) parse(text string) (version *semver.Version, correction int64) {
	version, err := semver.NewVersion(text)
	if err != nil {
		return nil, -1
	}
	if number, err := strconv.ParseUint(version.Prerelease(), 10, 63); err == nil && n.Corrections {
		return semver.New(version.Major(), version.Minor(), version.Patch(), "", ""), int64(number)
	}
	return version, -1
}
