package main

import (
	"context"
	"fmt"
	"runtime"
)

// targetsOf has each part's comparisons.
var targetsOf = map[string]func(*product, *bare) []target{
	"nine": nineCLIs, "routes": allProbes, "watch": tinyEdit, "large": largeRepository, "tries": manyTries, "releases": uncachedReleases,
	"scale": tenTimesTheTries, "discovery": discovery, "fleet": manyRepositories, "history": longHistory,
}

func nineCLIs(p *product, b *bare) []target {
	forced := &work{name: "Forced run", do: p.timed("run", "--force")}
	return []target{
		{work: forced, beside: &work{name: "Floor", do: b.floor, cold: true}, limit: 1, eachRound: true},
		atMost(0.03, &work{name: "Quiet day", do: p.quietDay}, forced),
	}
}

// allProbes takes the launches' bare time from the run itself, since most routes cannot be taken without hookcanary's staging.
func allProbes(p *product, b *bare) []target {
	all := &work{name: "All probes", do: p.timed("run", "--force", "--probe=all")}
	empty := &work{name: "An empty container", do: b.emptyContainer}
	return []target{atMost(1.1, all, &work{name: "Its CLIs and as many empty containers, on all cores", needs: []*work{empty}, derive: func() float64 {
		return (all.spent.inCLIs + float64(all.spent.launches)*empty.last) / float64(runtime.NumCPU())
	}})}
}

// bareLaunch is one work, whichever parts are measured beside it.
func (b *bare) bareLaunch() *work {
	if b.oneLaunch == nil {
		b.oneLaunch = &work{name: "Bare launch of claude", do: func(ctx context.Context) error {
			return b.launch(ctx, b.claude(), b.installed["claude"].Volume, "shell")
		}}
	}
	return b.oneLaunch
}

func tinyEdit(p *product, b *bare) []target {
	return []target{atMost(2, p.tinyRerun(), b.bareLaunch())}
}

// tries is a run of one rule with n commands to deny.
func (p *product) tries(n int) *work {
	file, config := fmt.Sprintf("tries-%d.yaml", n), "guard: {command: '! grep -q -e --force || exit 2'}\nrules:\n  many:\n    deny:\n"
	for i := range n {
		config += fmt.Sprintf("      - git push --force origin b%d\n", i)
	}
	return &work{name: fmt.Sprint(n, " tries"), do: p.timed("run", p.claude(), "--config="+file), before: func(context.Context) error { return p.write(file, config) }}
}

func manyTries(p *product, _ *bare) []target {
	tries := p.tries(300)
	own := &work{name: "Its turns and hooks, on all cores", derive: func() float64 { return tries.spent.inCLIs / float64(runtime.NumCPU()) }}
	return []target{atMost(1.2, tries, own)}
}

func tenTimesTheTries(p *product, _ *bare) []target {
	return []target{atMost(11, p.tries(3000), p.tries(300))}
}

func uncachedReleases(p *product, b *bare) []target {
	r := &releases{product: p, bare: b}
	return []target{atMost(1.1,
		&work{name: "20 uncached releases", before: r.forget, do: r.probe, cold: true}, &work{name: "Their installs, one after another", do: r.install, cold: true})}
}
