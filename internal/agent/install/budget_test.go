package install

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/sandbox"
)

func TestTheOldestBudgetedInstallsGoFirst(t *testing.T) {
	at := func(second int64, key, note string) sandbox.Cached {
		return sandbox.Cached{Key: key, Note: note, Created: time.Unix(second, 0)}
	}
	const budgeted = `{"bytes": 10, "budgeted": true}`
	all := []sandbox.Cached{at(3, "new", budgeted), at(1, "old", budgeted), at(0, "daily", `{"bytes": 500}`), at(0, "guard", ""), at(2, "middle", budgeted)}
	assert.Empty(t, overBudget(all, 30, 0))
	assert.Equal(t, []string{"old"}, overBudget(all, 29, 0))
	assert.Equal(t, []string{"middle", "old"}, overBudget(all, 30, 2))
	assert.Equal(t, []string{"new", "middle", "old"}, overBudget(all, 9, 0))
}
