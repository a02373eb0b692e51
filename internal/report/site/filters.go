package site

import (
	"fmt"
	"maps"
	"slices"
)

// facet is something that runs can be filtered by.
type facet int

const (
	byOutcome facet = iota
	byJob
	byProject
	byCLI
	facets

	notGreen = "not-green"
	// maxChips is the most values of one facet that a page offers as filters. With more, it offers none; a project's runs are then
	// reached from the project's page.
	maxChips = 20
)

var facetNames = [facets]string{byJob: "job", byProject: "project", byCLI: "cli"}

// selection holds the chosen value of each facet, or "" for one that is not filtered by.
type selection [facets]string

func (b runSummary) values(f facet) []string {
	switch {
	case f == byOutcome && !b.green:
		return []string{notGreen}
	case f == byJob:
		return []string{string(b.kind)}
	case f == byProject && b.Project != "":
		return []string{b.Project}
	case f == byCLI:
		return b.labels
	}
	return nil
}

// filter is a selection with the runs that match it. Each gets its own static pages, so that the site needs no script and no
// server.
type filter struct {
	selection
	Runs []runSummary
}

func (v *view) filter(c selection) filter {
	return filter{selection: c, Runs: slices.DeleteFunc(slices.Clone(v.Runs), func(run runSummary) bool {
		for f, value := range c {
			if value != "" && !slices.Contains(run.values(facet(f)), value) {
				return true
			}
		}
		return false
	})}
}

// filters lists every combination of values that some run has.
func (v *view) filters() (all []filter) {
	runs := map[selection][]runSummary{{}: nil, {byOutcome: notGreen}: nil}
	for _, run := range v.Runs {
		selections := []selection{{}}
		for f := range facets {
			for _, c := range selections {
				for _, c[f] = range run.values(f) {
					selections = append(selections, c)
				}
			}
		}
		for _, c := range selections {
			runs[c] = append(runs[c], run)
		}
	}
	for c, chosen := range runs {
		all = append(all, filter{selection: c, Runs: chosen})
	}
	return all
}

func (c selection) page(n int) string {
	names := []string{"runs"}
	for f, value := range c {
		if value != "" {
			names = append(names, facetNames[f], value)
		}
	}
	if c == (selection{}) {
		names = append(names, "all")
	}
	return fileName(append(slices.DeleteFunc(names, func(name string) bool { return name == "" }), fmt.Sprint(n))...) + ".html"
}

func (f filter) pages() int { return max(1, (len(f.Runs)+runsPerPage-1)/runsPerPage) }

// Page is the file of the filter's nth page, or empty if there is none.
func (f filter) Page(n int) string {
	if n < 1 || n > f.pages() || len(f.Runs) == 0 {
		return ""
	}
	return f.page(n)
}

// chip is a filter link above a list of runs. It adds its value to the selection, or removes it if On is set.
type chip struct {
	Text, Page string
	On         bool
}

// Chips returns the links for the list's active filters, and for the values by which it can be narrowed further.
func (l runList) Chips() []chip {
	chips := []chip{{Text: fmt.Sprintf("all (%d)", len(l.Runs)), Page: selection{}.page(1), On: l.Number > 0 && l.Filter.selection == selection{}}}
	for f := range facets {
		counts := map[string]int{}
		for _, run := range l.Filter.Runs {
			for _, value := range run.values(f) {
				counts[value]++
			}
		}
		chosen := l.Filter.selection[f]
		if chosen != "" {
			counts = map[string]int{chosen: counts[chosen]}
		} else if len(counts) > maxChips {
			continue
		}
		for _, value := range slices.Sorted(maps.Keys(counts)) {
			next, text := l.Filter.selection, value
			if next[f] = value; chosen != "" {
				next[f] = ""
			}
			if f == byProject {
				text = l.Title(value)
			}
			if facetNames[f] != "" {
				text = facetNames[f] + ": " + text
			}
			chips = append(chips, chip{Text: fmt.Sprintf("%s (%d)", text, counts[value]), Page: next.page(1), On: chosen != ""})
		}
	}
	return chips
}
