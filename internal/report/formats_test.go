package report_test

import (
	"bytes"
	"encoding/xml"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/hookcanary/hookcanary/internal/canary/evidencetest"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report"
)

func written(t *testing.T, run result.Run, format string) string {
	var out strings.Builder
	require.NoError(t, report.Write(&out, run, format))
	return out.String()
}

type totals struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

func TestJUnitShowsNothingUnprovenAsGreen(t *testing.T) {
	cells := func(verdicts ...result.Verdict) []result.CLI {
		row := result.CLI{Name: "pi"}
		for _, v := range verdicts {
			row.Probes = append(row.Probes, result.Probe{Name: "p", Verdict: v, Detail: "]]></failure>\x00\x1b[31m\xff"})
		}
		row.Verdict = result.Worst(row.Probes)
		return []result.CLI{row}
	}
	for want, run := range map[totals]result.Run{
		{5, 1, 2, 1}: {CLIs: cells(result.Pass, result.Fail, result.Error, result.Inconclusive, result.Skipped)},
		{1, 0, 0, 0}: {CLIs: cells(result.Pass)},
		{2, 0, 1, 0}: {CLIs: cells(result.Pass), Interrupted: true},
		{2, 0, 1, 1}: {CLIs: cells(result.Skipped)},
		{1, 0, 1, 0}: {Failure: &result.Failure{Step: "build guard"}},
	} {
		var got struct {
			totals
			Suites []totals `xml:"testsuite"`
		}
		document := written(t, run, "junit")
		require.NoError(t, xml.Unmarshal([]byte(document), &got))
		for _, suite := range got.Suites {
			got.Skipped += suite.Skipped
		}
		assert.Equal(t, want, got.totals)
		assert.Regexp(t, `<testsuites( (name|time|tests|failures|errors)="[^"]*")*>`, document, "junit-10.xsd allows no other attribute on the root")
	}
}

func TestOutsideTextStaysTextInMarkdown(t *testing.T) {
	pieces := []string{"<b>", "```", "`", "*", "_", "a", " ", "\n", "|", "[x](y)", "![", "# ", `\`, "~~", "http://a.example", "www.a.example", "&lt;", "\n\n"}
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	tags := func(text string) []string {
		var page bytes.Buffer
		document := report.TableHead("A") + report.TableRow("x"+report.Prose(text)) + "\n" + report.Fenced(text)
		require.NoError(t, renderer.Convert([]byte(document), &page))
		return regexp.MustCompile(`<[^>]*>`).FindAllString(page.String(), -1)
	}
	random := rand.New(rand.NewPCG(5, 3))
	for range 500 {
		var text string
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		require.Equal(t, tags("plain"), tags(text), "%q", text)
	}
}

func TestARowTellsWhatChangedSinceTheLastGreenVersion(t *testing.T) {
	c := evidencetest.Config(t)
	day := func(cli string, b evidencetest.Behaviour) result.Run {
		c.CLIs = []string{cli}
		return evidencetest.Run(t, c, plan.Options{}, func(plan.Case) evidencetest.Behaviour { return b })
	}
	day("pi@1.0.0", evidencetest.Behaviour{Tools: []string{"bash", "read"}, Payload: `{"tool_name": 1, "tool_input": 1}`})
	run := day("pi@1.1.0", evidencetest.Behaviour{Tools: []string{"read", "shell"}, Payload: `{"tool_name": 1, "args": 1}`, Ignores: true})
	for _, format := range []string{"text", "md", "html", "junit"} {
		assert.Contains(t, written(t, run, format),
			"since the last green version, 1.0.0: tools added: shell; tools removed: bash; payload keys added: args; payload keys removed: tool_input", format)
	}
	assert.Regexp(t, `<ol class="strip"><li class="PASS" title="[^"]*1.0.0 PASS".*<li class="FAIL" title="[^"]*1.1.0 FAIL"`, written(t, run, "html"))

	run.CLIs[0].Since = &result.Since{Version: "1.0.0"}
	assert.Contains(t, written(t, run, "text"), "since the last green version, 1.0.0: no change seen")
	run.CLIs[0].Since.Version = "1.1.0"
	assert.NotContains(t, written(t, run, "text"), "since the last green version")
}
