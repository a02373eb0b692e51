// Package judge derives a drill's verdicts from its records. It is pure, so that `verify` can derive them again.
package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

const (
	// Of a stream longer than this, only the two ends were kept.
	maxText = 1 << 20
	// A captured value goes into the environment of every later command.
	maxValue = 64 << 10
	// NoSuchFile is the exit code of the command that reads a file, if there is none.
	NoSuchFile = 44
)

// Check is one expectation, and what came of it.
type Check struct {
	Verdict result.Verdict `json:"verdict"`
	// Reason is one word for the kind of expectation.
	Reason   string `json:"reason"`
	Expected string `json:"expected"`
	Actual   string `json:"actual,omitempty"`
}

// That makes a check that passes or fails. The description of what happened is kept only if it fails.
func That(holds bool, reason, expected, actual string) Check {
	if holds {
		return Check{Verdict: result.Pass, Reason: reason, Expected: expected}
	}
	return Check{Verdict: result.Fail, Reason: reason, Expected: expected, Actual: actual}
}

// Passed reports whether every check did.
func Passed(checks []Check) bool {
	return !slices.ContainsFunc(checks, func(c Check) bool { return c.Verdict != result.Pass })
}

// Seen is what one try of a command showed.
type Seen struct {
	Ran command.Result
	// Files has, for each of FilePaths, the command that read it.
	Files []command.Result
	// Answered counts the prompts that showed.
	Answered int
}

// FilePaths lists the files that a command's expectation is about, as they are typed.
func FilePaths(c drill.Command) []string { return slices.Sorted(maps.Keys(c.Expect.Files)) }

type judge struct {
	values drill.Values
	checks []Check
}

func (j *judge) that(holds bool, reason, expected, actual string) {
	j.checks = append(j.checks, That(holds, reason, expected, actual))
}

// Command checks one try against its expectation, and returns the values that it captures.
func Command(c drill.Command, values drill.Values, seen Seen) (checks []Check, captured drill.Values) {
	j := &judge{values: values}
	ran, e := seen.Ran, c.Expect
	if c.Terminal() {
		ran.Stdout = excerpt.Plain(ran.Stdout)
	}
	if c.Starts() {
		if len(c.Answers) > 0 {
			next := c.Answers[min(seen.Answered, len(c.Answers)-1)]
			j.that(seen.Answered >= len(c.Answers), "prompt", "the prompt "+quote(values.Expand(next.Prompt)), shown(ran.Stdout))
		}
		j.exit(e, ran)
	}
	j.text("output", "stdout", e.Stdout, ran.Stdout)
	j.text("output", "stderr", e.Stderr, ran.Stderr)
	j.text("output", "the output", e.Output, strings.TrimSuffix(ran.Stdout, "\n")+"\n"+ran.Stderr)
	j.fields("json", "stdout", e.JSON, ran.Stdout)
	for i, name := range FilePaths(c) {
		read := command.Result{Record: command.Record{ExitCode: -1, Stopped: "it was not read"}}
		if i < len(seen.Files) {
			read = seen.Files[i]
		}
		j.file(values.Expand(name), e.Files[name], read)
	}
	captured = drill.Values{}
	for _, name := range slices.Sorted(maps.Keys(c.Capture)) {
		captured[name] = j.capture(name, c.Capture[name], ran.Stdout)
	}
	return j.checks, captured
}

func (j *judge) exit(e drill.Expect, ran command.Result) {
	codes := e.Exit
	if len(codes) == 0 {
		codes = []int{0}
	}
	holds, expected := slices.Contains(codes, ran.ExitCode), "exit code "+strings.ReplaceAll(strings.Trim(fmt.Sprint(codes), "[]"), " ", " or ")
	if e.Fails {
		// 126 and 127 are for a program that cannot be started, and 130 to 159 for one that a signal ended.
		code := ran.ExitCode
		holds, expected = code > 0 && code != 126 && code != 127 && (code < 130 || code > 159), "the program to start, and to fail without a crash"
	}
	reason := "exit_code"
	if ran.Stopped != "" {
		holds, reason = false, "timeout"
	}
	j.that(holds, reason, expected, Ending(ran))
}

// Ending says how a command ended, with the last of its output.
func Ending(ran command.Result) string { return (&command.Failure{Result: ran}).Error() }

func quote(text string) string {
	if runes := []rune(text); len(runes) > 200 {
		text = string(runes[:200]) + "…"
	}
	return strconv.Quote(text)
}

func shown(text string) string {
	if text = strings.TrimSpace(text); strings.Contains(text, "\n") {
		return "it ends:\n" + excerpt.Tail(text, 8)
	}
	return "it is " + quote(text)
}

func (j *judge) text(reason, what string, t *drill.Text, text string) {
	if t == nil {
		return
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	that := func(holds bool, verb, wanted string) {
		j.that(holds, reason, what+" to "+verb+" "+quote(wanted), shown(text))
	}
	// Text that is missing from the kept ends may be in the dropped middle.
	search := func(found, wanted bool, verb, sought string) {
		if that(found == wanted, verb, sought); !found && len(text) > maxText {
			last := &j.checks[len(j.checks)-1]
			last.Verdict, last.Actual = result.Inconclusive, "it is past the limit of 1 MiB, so only its ends were searched; use grep"
		}
	}
	if t.Equals != nil {
		wanted := strings.TrimSpace(j.values.Expand(*t.Equals))
		that(strings.TrimSpace(text) == wanted, "equal", wanted)
	}
	for _, wanted := range j.values.ExpandAll(t.Contains) {
		search(wanted != "" && strings.Contains(text, wanted), true, "contain", wanted)
	}
	for _, unwanted := range j.values.ExpandAll(t.Lacks) {
		search(strings.Contains(text, unwanted), false, "lack", unwanted)
	}
	for _, source := range t.Matches {
		pattern, err := j.values.Pattern(source)
		search(err == nil && pattern.MatchString(text), true, "match", j.values.Expand(source))
	}
}

// field finds a value, or says why there is none. A path that starts with two dots reads JSON lines.
func field(text, path string) (value gjson.Result, problem string) {
	text = strings.TrimPrefix(text, "\uFEFF")
	if len(text) > maxText {
		return value, "it is past the limit of 1 MiB"
	}
	if !strings.HasPrefix(path, "..") && !gjson.Valid(text) {
		return value, "it is not JSON: " + shown(text)
	}
	if value = gjson.Get(text, path); !value.Exists() {
		return value, "there is no such field: " + shown(gjson.Get(text, "@ugly").Raw)
	}
	return value, ""
}

func (j *judge) fields(reason, what string, fields map[string]string, text string) {
	for _, typed := range slices.Sorted(maps.Keys(fields)) {
		path, wanted := j.values.Expand(typed), j.values.Expand(fields[typed])
		value, problem := field(text, path)
		j.that(problem == "" && equal(value, wanted), reason, fmt.Sprintf("%s of %s to be %s", path, what, quote(wanted)),
			cmp.Or(problem, "it is "+excerpt.Line(value.Raw)))
	}
}

func (j *judge) file(name string, c drill.Content, read command.Result) {
	actual := map[int]string{0: "it exists", NoSuchFile: "there is no such file"}[read.ExitCode]
	actual = cmp.Or(actual, "it cannot be read: "+Ending(read))
	if c.Absent {
		j.that(read.ExitCode == NoSuchFile, "file", "no file "+name, actual)
		return
	}
	if j.that(read.ExitCode == 0, "file", "the file "+name, actual); read.ExitCode == 0 {
		j.text("file", name, &c.Text, read.Stdout)
		j.fields("file", name, c.JSON, read.Stdout)
	}
}

func (j *judge) capture(name string, c drill.Capture, text string) string {
	value, problem := strings.TrimSpace(text), ""
	switch {
	case c.JSON != "":
		var found gjson.Result
		found, problem = field(text, j.values.Expand(c.JSON))
		value = found.String()
	case c.Matches != "":
		value = ""
		if pattern, err := j.values.Pattern(c.Matches); err == nil {
			if groups := pattern.FindStringSubmatch(strings.ReplaceAll(text, "\r\n", "\n")); groups != nil {
				value = groups[min(1, len(groups)-1)]
			}
		}
	}
	switch {
	case problem != "":
	case value == "":
		problem = "stdout has none: " + shown(text)
	case len(value) > maxValue || strings.Contains(value, "\x00"):
		problem = fmt.Sprintf("it is not text of at most %d KiB", maxValue>>10)
	}
	j.that(problem == "", "capture", "a value for "+name, problem)
	return value
}
