package yamlfile

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Duration is a length of time written as 90s, 10m or 1h30m.
type Duration time.Duration

// Or is d, or the fallback when d is not set.
func (d Duration) Or(fallback time.Duration) time.Duration { return cmp.Or(time.Duration(d), fallback) }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a length of time; write it with a unit, such as 30s, 10m or 48h", text)
	}
	*d = Duration(parsed)
	return nil
}
