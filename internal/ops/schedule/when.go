package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Times is a parsed schedule: an interval counted from the Unix epoch, or a set of wall-clock times.
type Times struct {
	Every time.Duration
	cron  *cron.SpecSchedule
}

// Calendar matches a time when all of its fields do. Sunday is 0.
type Calendar struct {
	Minutes, Hours, Days, Months, Weekdays []int
}

var (
	clock    = regexp.MustCompile(`^(?:(.+) )?(\d{1,2}):(\d\d)$`)
	dayNames = regexp.MustCompile(`\b(mon|tue|wed|thu|fri|sat|sun)(?:(?:s|nes|rs|ur)?days?|s|rs)?\b`)

	errForm = errors.New(`write a time such as "11:00" or "mon 04:00", a cron line of five fields, "every 6h", or "off"`)
)

func normal(text string) string {
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	return strings.ReplaceAll(text, ", ", ",")
}

func parse(text string, zone *time.Location) (Times, error) {
	line := dayNames.ReplaceAllString(normal(text), "$1")
	if match := clock.FindStringSubmatch(line); match != nil {
		days := strings.TrimPrefix(strings.TrimSuffix(match[1], " at"), "every ")
		if days == "" || days == "daily" || days == "day" {
			days = "*"
		}
		line = match[3] + " " + match[2] + " * * " + days
	} else if length, ok := strings.CutPrefix(strings.TrimPrefix(line, "@"), "every "); ok {
		every, err := time.ParseDuration(strings.ReplaceAll(length, " ", ""))
		if err != nil || every < time.Second || every%time.Second != 0 {
			return Times{}, fmt.Errorf("%q: the interval is whole seconds or more, with a unit, as in 90m or 6h", text)
		}
		return Times{Every: every}, nil
	}
	if strings.Contains(line, "tz=") {
		return Times{}, fmt.Errorf("%q: name the zone as schedules.timezone", text)
	}
	parsed, err := cron.ParseStandard(sundayAsZero(line))
	spec, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return Times{}, fmt.Errorf("%q (%w); %w", text, err, errForm)
	}
	spec.Location = zone
	if spec.Next(time.Now()).IsZero() {
		return Times{}, fmt.Errorf("%q never comes", text)
	}
	return Times{cron: spec}, nil
}

// sundayAsZero rewrites the Sundays that crontab accepts and the parser does not: 7 becomes 0, and fri-sun becomes fri-6,0.
func sundayAsZero(line string) string {
	fields := strings.Fields(line)
	if len(fields) != 5 {
		return line
	}
	days := strings.Split(fields[4], ",")
	for i, day := range days {
		if from, to, _ := strings.Cut(day, "-"); day == "7" {
			days[i] = "0"
		} else if to == "7" || to == "sun" && from != "sun" {
			days[i] = from + "-6,0"
		}
	}
	return strings.Join(fields[:4], " ") + " " + strings.Join(days, ",")
}

// Next is the first time after t.
func (s Times) Next(t time.Time) time.Time {
	if s.cron != nil {
		return s.cron.Next(t)
	}
	seconds := int64(s.Every / time.Second)
	return time.Unix((t.Unix()/seconds+1)*seconds, 0).In(t.Location())
}

// Calendars converts a cron schedule to calendars for Temporal, and returns nil for an interval. A cron line that restricts both
// the day of the month and the weekday matches either, so it needs two calendars.
func (s Times) Calendars() []Calendar {
	if s.cron == nil {
		return nil
	}
	const star = 1 << 63
	both := Calendar{Minutes: members(s.cron.Minute), Hours: members(s.cron.Hour), Days: members(s.cron.Dom), Months: members(s.cron.Month), Weekdays: members(s.cron.Dow)}
	if (s.cron.Dom|s.cron.Dow)&star != 0 {
		return []Calendar{both}
	}
	byDay, byWeekday := both, both
	byDay.Weekdays, byWeekday.Days = members(1<<7-1), members(1<<32-2)
	return []Calendar{byDay, byWeekday}
}

func members(bits uint64) []int {
	var values []int
	for value := range 60 {
		if bits&(1<<value) != 0 {
			values = append(values, value)
		}
	}
	return values
}
