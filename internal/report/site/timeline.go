package site

import (
	"maps"
	"slices"

	"github.com/hookcanary/hookcanary/internal/platform/npm"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

const releasesInFront = 12

// timeline is one CLI's releases, newest first.
type timeline struct {
	Project  *project
	Label    string
	Releases []release
	// Safe is the npm range of the releases that passed all of the config's rules and probes with the current guard. It can be
	// empty.
	Safe string
}

type release struct {
	ledger.Release
	Reason, Link string
	// Probes names the cells that the verdict covers. Gaps names the vendor's known gaps, which do not affect it.
	Probes, Gaps []string
}

// Page is the file that lists all of the timeline's releases.
func (t *timeline) Page() string {
	return fileName("releases", t.Project.fileName(), t.Label) + ".html"
}

// Latest are the releases on the front page, oldest first.
func (t *timeline) Latest() []release {
	latest := slices.Clone(t.Releases[:min(len(t.Releases), releasesInFront)])
	slices.Reverse(latest)
	return latest
}

func (p *project) readTimelines() (lines []*timeline, err error) {
	releases, err := p.ReadReleases(p.view.work)
	for _, label := range slices.Sorted(maps.Keys(releases)) {
		line := &timeline{Project: p, Label: label}
		var safe []string
		for _, each := range releases[label] {
			if line.Releases = append(line.Releases, p.releaseOf(each)); each.Safe {
				safe = append(safe, each.Version)
			}
		}
		if len(safe) > 0 {
			line.Safe = npm.RangeOf(safe)
		}
		lines = append(lines, line)
	}
	return lines, err
}

func (p *project) releaseOf(from ledger.Release) release {
	r, counted := release{Release: from, Link: p.Link(from.Deciding)}, result.CLI{Verdict: from.Verdict}
	for _, name := range slices.Sorted(maps.Keys(from.Cells)) {
		if cell := from.Cells[name]; cell.OpenGap() {
			r.Gaps = append(r.Gaps, name)
		} else {
			counted.Probes = append(counted.Probes, cell.Probe)
		}
	}
	r.Reason, r.Probes = counted.Reasons(), counted.Tried()
	return r
}
