package schedule

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func load(t *testing.T, text string) *config.Config {
	var c config.Config
	var err error
	c.Source, err = yamlfile.Decode("hookcanary.yaml", text, &c.File)
	require.NoError(t, err)
	return &c
}

func TestTimesAsPeopleWriteThem(t *testing.T) {
	friday := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"11:00": "Sat 11:00", "Daily  9:05": "Sat 09:05", "every day at 13:00": "Fri 13:00",
		"Mondays 04:00": "Mon 04:00", "MON 04:00": "Mon 04:00", "tues, Thursday 4:00": "Tue 04:00", "mon-fri 08:00": "Mon 08:00",
		"0 11 * * *": "Sat 11:00", "0 4 * * 7": "Sun 04:00", "0 4 * * 6-7": "Sat 04:00", "sat-sun 04:00": "Sat 04:00",
		"@daily": "Sat 00:00", "every 6h": "Fri 18:00", "@every 90m": "Fri 13:30",
	} {
		times, err := parse(text, time.UTC)
		require.NoError(t, err, text)
		assert.Equal(t, want, times.Next(friday).Format("Mon 15:04"), text)
	}
}

func TestLegs(t *testing.T) {
	t.Setenv("CANARY_CHANNEL", "")
	legs, err := Legs(load(t, "legs: [Beta, stable]"))
	require.NoError(t, err)
	require.Equal(t, []result.Channel{result.Stable, result.Beta}, legs)
	_, err = Legs(load(t, "legs: nightly"))
	require.ErrorContains(t, err, "stable, beta")
	t.Setenv("CANARY_CHANNEL", "STABLE")
	legs, err = Legs(load(t, "legs: beta"))
	require.NoError(t, err)
	require.Equal(t, []result.Channel{result.Stable}, legs)
}

// Temporal is given the calendars, and `status` asks the cron line, so the two must agree.
func TestCalendarsMatchTheDaysThatTheCronLineDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.StringMatching(`30 6 (\*|\*/3|1|10-20) (\*|2|6-9) (\*|0|7|1-5|\*/2)`).Draw(t, "line")
		times, err := parse(line, time.UTC)
		require.NoError(t, err)
		at := time.Date(2026, 1, rapid.IntRange(1, 365).Draw(t, "day"), 6, 30, 0, 0, time.UTC)
		require.Equal(t, times.Next(at.Add(-time.Second)).Equal(at), slices.ContainsFunc(times.Calendars(), func(c Calendar) bool {
			return slices.Contains(c.Days, at.Day()) && slices.Contains(c.Months, int(at.Month())) && slices.Contains(c.Weekdays, int(at.Weekday()))
		}))
	})
}
