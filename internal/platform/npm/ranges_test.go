package npm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRangesAreReadAsNPMDoes(t *testing.T) {
	published := []string{"2.0.0", "1.2.0", "1.2.1", "1.3.0", "1.3.0-linux-x64", "1.10.0", "2.0.0-alpha.1", "2.0.0-alpha.2", "12.0.0-alpha.1"}
	for text, want := range map[string][]string{
		"1.2":                    {"1.2.0", "1.2.1"},
		"~1.2.1":                 {"1.2.1"},
		"^1.2.1":                 {"1.2.1", "1.3.0", "1.10.0"},
		">=1.2.1 <1.10":          {"1.2.1", "1.3.0"},
		"1.2.1 - 1.3.0 || 2.x":   {"1.2.1", "1.3.0", "2.0.0"},
		">=2.0.0-alpha.2":        {"2.0.0-alpha.2", "2.0.0"},
		"*":                      {"1.2.0", "1.2.1", "1.3.0", "1.10.0", "2.0.0"},
		NoVersion:                {},
		"1.2.0 || 2.0.0-alpha.1": {"1.2.0", "2.0.0-alpha.1"},
	} {
		assert.True(t, IsRange(text), text)
		assert.Equal(t, want, Numbering{}.InRange(published, text), text)
	}
	for _, text := range []string{"", "latest", "1.2.0", "1.2.0-1", ">>1"} {
		assert.False(t, IsRange(text), text)
	}
}

func TestASpanHasCorrectionsAndNoPreReleases(t *testing.T) {
	published := []string{"1.2.0-2", "1.2.0", "1.2.0-1", "1.3.0-beta.1", "1.3.0", "1.1.0"}
	assert.Equal(t, []string{"1.2.0", "1.2.0-1", "1.2.0-2", "1.3.0"}, Numbering{Corrections: true}.Span(published, "1.2.0", ""))
	assert.Equal(t, []string{"1.1.0", "1.2.0"}, Numbering{}.Span(published, "", "1.2.0"))
}

// Whatever else is published, then or later, the range holds the given versions alone.
func TestRangeOfHoldsExactlyItsVersions(t *testing.T) {
	var all []string
	for n := range 60 {
		all = append(all, fmt.Sprintf("%d.%d.%d", n/20, n/5%4, n%5), fmt.Sprintf("%d.%d.%d-1", n/20, n/5%4, n%5))
	}
	slices.SortFunc(all, Compare)
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		share := random.Float64()
		chosen := slices.DeleteFunc(slices.Clone(all), func(string) bool { return random.Float64() < share })
		require.Equal(t, chosen, Numbering{}.InRange(all, RangeOf(chosen)), RangeOf(chosen))
	}
	assert.Equal(t, ">=1.2.0 <=1.2.2 || 1.3.0", RangeOf([]string{"1.3.0", "1.2.0", "1.2.1", "1.2.2"}))
	assert.Equal(t, NoVersion, RangeOf(nil))
}
