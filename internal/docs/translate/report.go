package translate

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/gateway"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

// Report is the result of a run. Paths are relative to the docs folder.
type Report struct {
	DryRun    bool     `json:"dryRun"`
	Languages []string `json:"languages"`
	// Sources counts the English pages and the README, and Cached the translations that were up to date.
	Sources int `json:"sources"`
	Cached  int `json:"cached"`
	// Translated and Pruned list what was written and removed or, in a dry run, what would be.
	Translated []string  `json:"translated"`
	Pruned     []string  `json:"pruned"`
	Failed     []Failure `json:"failed"`
	// Relinked lists the outputs whose links were mended, and Nav the config files that changed.
	Relinked []string `json:"relinked"`
	Nav      []string `json:"nav"`
	// Kept lists the pages in a language's folder that have no English source, and were not made from one.
	Kept []string `json:"kept"`
	// Stopped says why the run ended with Pending translations not tried.
	Stopped  string         `json:"stopped,omitempty"`
	Pending  int            `json:"pending"`
	Usage    gateway.Usage  `json:"usage"`
	Estimate *gateway.Usage `json:"estimate,omitempty"`
	Notes    []string       `json:"notes,omitempty"`
}

// Failure is a translation that was not written.
type Failure struct {
	Source string `json:"source"`
	Lang   string `json:"lang"`
	Error  string `json:"error"`
}

// Failures has a line for each failure.
func (r *Report) Failures() []string {
	var lines []string
	for _, f := range r.Failed {
		lines = append(lines, excerpt.Line(f.Source+" ("+f.Lang+"): "+f.Error))
	}
	return lines
}

func newReport(options Options) Report {
	r := Report{
		DryRun: options.DryRun, Usage: options.Spent,
		Translated: []string{}, Pruned: []string{}, Failed: []Failure{}, Relinked: []string{}, Nav: []string{}, Kept: []string{},
	}
	for _, language := range options.Languages {
		r.Languages = append(r.Languages, language.Code)
	}
	if options.DryRun {
		r.Estimate = &gateway.Usage{}
	}
	return r
}

func (r *run) fail(key cache.Key, err error) string {
	failure := Failure{key.Source, key.Lang, excerpt.Line(err.Error())}
	r.report.Failed = append(r.report.Failed, failure)
	return failure.Error
}

func (r *Report) stop(err error) {
	r.Stopped = cmp.Or(r.Stopped, excerpt.Line(strings.TrimPrefix(err.Error(), gateway.ErrStop.Error()+": ")))
}

func (r *Report) sorted() *Report {
	slices.Sort(r.Translated)
	slices.SortFunc(r.Failed, func(a, b Failure) int {
		return cmp.Or(strings.Compare(a.Source, b.Source), strings.Compare(a.Lang, b.Lang))
	})
	return r
}

// Headline sums the run up.
func (r *Report) Headline() string {
	if r.DryRun {
		return fmt.Sprintf("dry run: %d to translate, %d up to date, %d to prune, %d unreadable; about %d requests, %d input and %d output tokens",
			len(r.Translated), r.Cached, len(r.Pruned), len(r.Failed), r.Estimate.Requests, r.Estimate.InputTokens, r.Estimate.OutputTokens)
	}
	return fmt.Sprintf("%d translated, %d up to date, %d pruned, %d failed; %d requests, %d input and %d output tokens",
		len(r.Translated), r.Cached, len(r.Pruned), len(r.Failed), r.Usage.Requests, r.Usage.InputTokens, r.Usage.OutputTokens)
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	var out strings.Builder
	list := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&out, "%s (%d)\n  %s\n\n", title, len(lines), excerpt.Plain(strings.Join(lines, "\n  ")))
		}
	}
	if r.DryRun {
		list("To translate", r.Translated)
		list("To prune", r.Pruned)
	} else {
		list("Pruned", r.Pruned)
	}
	list("Navigation updated", r.Nav)
	list("Kept, though they have no English source", r.Kept)
	list("Failed", r.Failures())
	for _, note := range r.Notes {
		out.WriteString(note + "\n")
	}
	if r.Stopped != "" {
		fmt.Fprintf(&out, "Stopped with %d to go: %s.\n", r.Pending, r.Stopped)
	}
	_, err := io.WriteString(w, out.String()+"Translate: "+r.Headline()+".\n")
	return err
}
