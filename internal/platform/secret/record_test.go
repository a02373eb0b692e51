package secret

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyARecordsFreeTextIsMasked(t *testing.T) {
	Add("hookcanary", "123456")
	// Each @ is a secret in free text, and each # is the same word where it must stay.
	const record = `
	{"id": "#-1", "dir": "/state/#/runs", "#": 123456, "message": "é \"@\"",
	 "attempts": {"#": {"evidence": "cases/#", "hooks": [{"stdout": "@"}, {"stdout": "{\"id\":\"@\"}"}]}},
	 "argv": ["@"], "adapterArgv": ["/opt/#/pi", "@"], "env": {"id": "@"}, "values": {"a": {"name": "@"}}}
`
	written := strings.NewReplacer("@", "hookcanary", "#", "hookcanary").Replace(record)
	assert.Equal(t, strings.NewReplacer("@", mask, "#", "hookcanary").Replace(record), RedactFile("cases/pi/launch.json", written))
	assert.NotContains(t, RedactFile("settings.json", written), "hookcanary")
	assert.NotContains(t, RedactFile("launch.json", written[:60]), "hookcanary")
}
