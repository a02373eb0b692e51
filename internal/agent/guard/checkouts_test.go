package guard

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
)

func TestTheCheckoutThatAHooksPathNames(t *testing.T) {
	dir := gittest.Write(t, t.TempDir(), map[string]string{".claude/hooks/guard.sh": "", "bin/sh": "", "guard.sh": ""})
	for name, want := range map[string]string{
		"/Users/ann/my shop/.claude/hooks/guard.sh": "/Users/ann/my shop",
		"C:/Users/ann/shop/.claude/hooks/guard.sh":  "C:/Users/ann/shop",
		dir + "/guard.sh":                           dir,
		dir:                                         dir,
		"/Users/ann/.claude/hooks/guard.sh":         "",
		"/home/ann/.local/bin/sh":                   "",
		"/Users/ann/tools/guard.sh":                 "",
		"/Users/ann/shop/.claude/hooks/other.sh":    "",
		"/usr/bin/sh":                               "",
	} {
		assert.Equal(t, want, checkoutIn(name, dir), name)
	}
}
