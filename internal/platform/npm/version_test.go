package npm

import (
	"cmp"
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestVersionsAreOrderedAsTheirVendorReleasesThem(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "7"))
	for numbering, suffixes := range map[Numbering][]string{
		{}:                  {"-0", "-2", "-10", "-beta.2", "-beta.10", ""},
		{Corrections: true}: {"-beta.2", "-beta.10", "", "-0", "-2", "-10"},
	} {
		version := func(i int) string { return fmt.Sprintf("2026.7.%d%s", i/len(suffixes), suffixes[i%len(suffixes)]) }
		rapid.Check(t, func(t *rapid.T) {
			i, j := rapid.IntRange(0, 70).Draw(t, "i"), rapid.IntRange(0, 70).Draw(t, "j")
			assert.Equal(t, cmp.Compare(i, j), numbering.Compare(version(i), version(j)), "%+v: %s, %s", numbering, version(i), version(j))
			release := fmt.Sprint("2026.7.", i/len(suffixes))
			assert.Equal(t, numbering.Compare(version(i), release) < 0, numbering.IsPreRelease(version(i)))
		})
		assert.Zero(t, numbering.Compare("latest", "1.0.0"))
	}
}
