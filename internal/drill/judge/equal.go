package judge

import (
	"math/big"
	"strings"

	"github.com/tidwall/gjson"
)

// equal compares a field with the text that a drill gives for it, whose quotes YAML has taken off.
func equal(value gjson.Result, wanted string) bool {
	switch value.Type {
	case gjson.String:
		return value.Str == wanted
	case gjson.Null:
		return wanted == "" || strings.EqualFold(wanted, "null")
	case gjson.Number:
		// IDs of 64 bits do not survive a float64.
		const precision = 256
		a, _, errA := big.ParseFloat(value.Raw, 10, precision, big.ToNearestEven)
		b, _, errB := big.ParseFloat(wanted, 10, precision, big.ToNearestEven)
		return errA == nil && errB == nil && a.Cmp(b) == 0
	case gjson.JSON:
		const canonical = `@pretty:{"sortKeys":true}|@ugly`
		return gjson.Valid(wanted) && gjson.Get(wanted, canonical).Raw == value.Get(canonical).Raw
	}
	return strings.EqualFold(value.Raw, wanted)
}
