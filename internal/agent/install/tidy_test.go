package install

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWhatIsSupersededGoesAndThenWhatWasUsedLongestAgo(t *testing.T) {
	removed := func(budget int64, needed ...string) (keys []string) {
		var all []kept
		for i, key := range []string{"old install", "first build", "snapshot", "second build", "new install"} {
			all = append(all, kept{
				key: key, series: map[string]string{"first build": "shop", "second build": "shop"}[key], bytes: 10, used: time.Unix(int64(i), 0),
				needed: slices.Contains(needed, key),
			})
		}
		for _, each := range surplus(all, budget) {
			keys = append(keys, each.key)
		}
		return keys
	}
	assert.Equal(t, []string{"first build"}, removed(40))
	assert.Equal(t, []string{"first build", "old install"}, removed(39))
	assert.Empty(t, removed(50, "first build"))
	assert.Equal(t, []string{"second build", "snapshot", "first build"}, removed(20, "old install"))
}
