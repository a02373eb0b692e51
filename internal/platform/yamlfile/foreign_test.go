package yamlfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATabInsideAValueIsKept(t *testing.T) {
	const text = "run: rm\t-r build\n"
	top, err := TopLevel(text)
	require.NoError(t, err)
	assert.Equal(t, []Entry{{"run", "rm\t-r build", 1}}, top.Entries)

	var step struct {
		Run string `json:"run"`
	}
	_, err = Decode("a.yaml", text, &step)
	require.NoError(t, err)
	assert.Equal(t, "rm\t-r build", step.Run)
}
