package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

// testSuites has no count of skipped tests, because Jenkins' schema, junit-10.xsd, allows none on the root.
type testSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	counts
	Suites []testSuite `xml:"testsuite"`
}

type testSuite struct {
	Name string `xml:"name,attr"`
	counts
	Skipped   int        `xml:"skipped,attr"`
	Time      string     `xml:"time,attr"`
	Timestamp string     `xml:"timestamp,attr"`
	Cases     []testCase `xml:"testcase"`
	Out       string     `xml:"system-out,omitempty"`
}

type testCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    string       `xml:"time,attr"`
	Failure *testOutcome `xml:"failure"`
	Error   *testOutcome `xml:"error"`
	Skipped *testOutcome `xml:"skipped"`
}

type testOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (c *counts) add(test testCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	}
}

// junit writes a suite for each row and a test for each cell. ERROR and INCONCLUSIVE both become JUnit errors, so that no CI shows
// them as passed.
func junit(w io.Writer, run result.Run) error {
	all := testSuites{Name: Title(run) + " " + run.ID}
	add := func(name string, seconds float64, out []string, tests []testCase) {
		suite := testSuite{
			Name: name, Time: fmt.Sprintf("%.3f", seconds), Timestamp: run.Started.UTC().Format("2006-01-02T15:04:05"),
			Cases: tests, Out: excerpt.Plain(strings.Join(out, "\n")),
		}
		for _, test := range tests {
			suite.add(test)
			all.add(test)
			if test.Skipped != nil {
				suite.Skipped++
			}
		}
		all.Suites = append(all.Suites, suite)
	}
	for _, row := range run.CLIs {
		var tests []testCase
		for _, cell := range row.Probes {
			tests = append(tests, testOf(run, row, cell))
		}
		alone := run
		alone.CLIs = []result.CLI{row}
		add(Versioned(row), row.Seconds, slices.Concat(Tags(row), Remarks(alone), []string{row.Situation}), tests)
	}
	if why := whyIncomplete(run); why != "" {
		failure := cmp.Or(run.Failure, &result.Failure{Step: "unproven", Message: why})
		add("hookcanary", 0, nil, []testCase{testOf(run, result.CLI{Case: "hookcanary"}, result.Probe{Name: "run", Verdict: result.Error, Reason: failure.Step, Detail: failure.Message})})
	}
	document, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}

func testOf(run result.Run, row result.CLI, cell result.Probe) testCase {
	test := testCase{Name: cell.Name, Class: row.Case, Time: fmt.Sprintf("%.3f", cell.Seconds)}
	lines := append([]string{failureText(cell)}, row.Findings()...)
	if cell.Evidence != "" {
		lines = append(lines, "evidence: "+cell.Evidence)
	}
	outcome := &testOutcome{
		Message: strings.TrimSuffix(excerpt.Line(cell.Reason+": "+cell.Detail), ":"), Type: string(cell.Verdict), Text: excerpt.Plain(strings.Join(lines, "\n")),
	}
	switch {
	case cell.Verdict == result.Pass:
	case cell.Verdict == result.Skipped:
		test.Skipped = &testOutcome{Message: outcome.Message}
	case cell.After(run.Waivers()) == result.Pass:
		test.Skipped = &testOutcome{Message: "known FAIL (" + excerpt.Line(cell.Known) + "): " + outcome.Message, Text: outcome.Text}
	case cell.After(run.Waivers()) == result.Fail:
		test.Failure = outcome
	default:
		test.Error = outcome
	}
	return test
}
