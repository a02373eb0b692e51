package secret

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASecretIsMaskedInEachOfItsForms(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(`xyz019/+="\<&é `)
	for range 100 {
		value := "k"
		for range 8 + random.IntN(20) {
			value += string(alphabet[random.IntN(len(alphabet))])
		}
		Add(value, value+"-longer")
		quoted, err := json.Marshal(value)
		require.NoError(t, err)
		assert.Equal(t, `[redacted] "[redacted]" ?[redacted] [redacted]`, Redact(fmt.Sprintf("%s %s ?%s %[1]s-longer", value, quoted, url.QueryEscape(value))))
		assert.Equal(t, []string{"a [redacted]"}, Scrub([]string{"a " + value}))
	}
}

func TestAnErrorKeepsNoCauseThatHoldsASecret(t *testing.T) {
	AddURL("http://user:proxy-password@proxy.example")
	masked := RedactError(fmt.Errorf("connecting: %w", errors.New("proxy-password is refused")))
	assert.EqualError(t, masked, "connecting: [redacted] is refused")
	assert.NoError(t, errors.Unwrap(masked))
}
