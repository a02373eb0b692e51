package judge

import (
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// The property tests are seeded, unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "6") }

func printed(stdout string) Seen { return Seen{Ran: command.Result{Stdout: stdout}} }

var anyProgram = drill.Program{Run: "x"}

func TestJSONFields(t *testing.T) {
	const document = `{"n": 1.50, "id": 18446744073709551615, "ok": true, "s": "1.0", "none": null, "o": {"b": [1], "a": 2}}`
	for _, c := range []struct {
		text, path, value string
		holds             bool
	}{
		{document, "n", "1.5", true}, {document, "n", "1.51", false}, {document, "n", "", false},
		{document, "id", "18446744073709551615", true}, {document, "id", "18446744073709551614", false},
		{document, "ok", "True", true}, {document, "ok", "false", false},
		{document, "s", "1.0", true}, {document, "s", "1", false},
		{document, "none", "null", true}, {document, "missing", "", false}, {document, "missing", "null", false},
		{document, "o", `{"a":2,"b":[1]}`, true}, {document, "o", `{"a":2}`, false}, {document, "o.b.#", "1", true},
		{`{"n": 1`, "n", "1", false}, {"\uFEFF" + document + "\r\n", "o.a", "2", true},
		{"{\"t\": \"hello\"}\n{\"t\": \"ready\"}\n", "..1.t", "ready", true},
	} {
		checks, _ := Command(drill.Command{Program: anyProgram, Expect: drill.Expect{JSON: map[string]string{c.path: c.value}}}, nil, printed(c.text))
		assert.Equal(t, c.holds, Passed(checks), "%s = %s in %s", c.path, c.value, c.text)
	}
}

func TestCaptures(t *testing.T) {
	for capture, want := range map[drill.Capture]string{
		{}: `{"a": "b c", "e": ""}`, {JSON: "a"}: "b c", {Matches: `"(b.*?)"`}: "b c", {Matches: `b \w`}: "b c",
		{JSON: "e"}: "", {JSON: "z"}: "", {Matches: "z"}: "",
	} {
		checks, values := Command(drill.Command{Program: anyProgram, Capture: map[string]drill.Capture{"V": capture}}, nil, printed(`{"a": "b c", "e": ""}`+"\n"))
		assert.Equal(t, want, values["V"])
		assert.Equal(t, want != "", Passed(checks), capture)
	}
}

func TestOnlyAStepWhoseEveryCheckHeldPasses(t *testing.T) {
	check := rapid.Custom(func(t *rapid.T) Check {
		return Check{Verdict: rapid.SampledFrom([]result.Verdict{result.Pass, result.Pass, result.Pass, result.Fail, result.Inconclusive, result.Skipped, ""}).Draw(t, "verdict")}
	})
	rapid.Check(t, func(t *rapid.T) {
		step := drill.Step{Agent: &drill.Agent{Validate: make([]drill.Command, rapid.IntRange(0, 2).Draw(t, "planned"))}}
		f := Facts{Checks: rapid.SliceOfN(check, 0, 2).Draw(t, "checks"), Agent: &Agent{Handoff: rapid.SampledFrom([]string{"", "", "manual"}).Draw(t, "handoff")}}
		all := slices.Clone(f.Checks)
		for range rapid.IntRange(0, 2).Draw(t, "ran") {
			try := Try{Checks: rapid.SliceOfN(check, 1, 2).Draw(t, "try")}
			f.Commands, all = append(f.Commands, try), append(all, try.Checks...)
		}
		if rapid.IntRange(0, 3).Draw(t, "failure") == 0 {
			f.Failure = &result.Failure{Step: "login"}
		}
		cell := Step(step, "", f)
		proven := len(all) > 0 && Passed(all) && len(f.Commands) == len(step.Agent.Validate) && f.Failure == nil && f.Agent.Handoff == ""
		require.Equal(t, proven, cell.Verdict == result.Pass)
		require.NotEqual(t, result.Skipped, cell.Verdict)
		if slices.ContainsFunc(f.Checks, func(c Check) bool { return c.Verdict == result.Fail }) {
			require.Equal(t, result.Fail, cell.Verdict, "neither a handoff nor an error hides a FAIL")
		}
	})
}

func TestAStepWithNoFactsIsAnError(t *testing.T) {
	step := drill.Step{Command: drill.Command{Program: anyProgram}}
	task := drill.Task{Common: drill.Common{File: drill.File{Steps: []drill.Step{step, step, step}}, Stages: make([]drill.Stage, 3)}}
	facts := []Facts{{Commands: []Try{{Checks: []Check{That(true, "", "", "")}}}}}
	row := Row(task, facts)
	assert.False(t, Settled(task, facts))
	assert.Equal(t, []result.Verdict{result.Error, result.Pass, result.Error, result.Skipped}, []result.Verdict{row.Verdict, row.Probes[0].Verdict, row.Probes[1].Verdict, row.Probes[2].Verdict})
}
