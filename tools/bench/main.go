// Command bench times a hookcanary binary beside plain Docker, and prints the tables of docs/performance.md.
// It exits 1 if a target is missed. It needs Linux and a local engine, and root to measure volumes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"time"
)

var basicProbes = []string{"shell", "read", "write"}

// work is one thing that is timed.
type work struct {
	name string
	do   func(context.Context) error
	// before, if set, readies each round, and is not timed.
	before func(context.Context) error
	// cold work has nothing to cache, and so gets no rounds to warm up.
	cold    bool
	seconds []float64
	// last and spent are of the last round.
	last  float64
	spent spent
	// derive, if set, gives the seconds in place of do, from works that come before it in a round.
	derive func() float64
	// needs are works that derive reads, and that no target names.
	needs []*work
}

func (w *work) median() float64 { return slices.Sorted(slices.Values(w.seconds))[len(w.seconds)/2] }

func (w *work) time(ctx context.Context, p *product) (seconds float64, err error) {
	if w.derive != nil {
		return w.derive(), nil
	}
	if w.before != nil {
		err = w.before(ctx)
	}
	started := time.Now()
	if err == nil {
		err = w.do(ctx)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", w.name, err)
	}
	seconds = time.Since(started).Seconds()
	w.last = seconds
	w.spent, err = p.spentSince(started)
	log.Printf("%s: %.2f s %+v", w.name, seconds, w.spent)
	return seconds, err
}

// target limits the ratio of two works' times.
type target struct {
	work, beside *work
	limit        float64
	// eachRound holds every round to the limit, and not only the medians.
	eachRound bool
}

func atMost(limit float64, w, beside *work) target {
	return target{work: w, beside: beside, limit: limit}
}

func (t target) ratio() (worst float64) {
	if !t.eachRound {
		return t.work.median() / t.beside.median()
	}
	for i, seconds := range t.work.seconds {
		worst = max(worst, seconds/t.beside.seconds[i])
	}
	return worst
}

func main() {
	rounds := flag.Int("rounds", 3, "how often each work is timed")
	repeats := flag.Int("repeats", 20, "how often the verdicts are repeated under CPU load")
	parts := flag.String("parts", "nine,routes,watch,large,tries,scale,releases,discovery,fleet,history,load", "the parts to run")
	flag.Parse()
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	p, err := newProduct(flag.Arg(0))
	if err == nil {
		err = run(ctx, p, strings.Split(*parts, ","), *rounds, *repeats)
	}
	stop()
	if err = errors.Join(err, p.close()); err != nil {
		log.Print(err)
		os.Exit(1)
	}
}

var errMissed = errors.New("a target is missed")

func run(ctx context.Context, p *product, parts []string, rounds, repeats int) error {
	b, err := newBare(ctx, p.dir)
	if err != nil {
		return err
	}
	// The next benchmark would find the releases installed, by a work dir that is gone.
	defer b.host.Trim(context.WithoutCancel(ctx), 1)
	defer p.removeCopies(context.WithoutCancel(ctx), "work", "tiny-work", "large-work")
	var all []target
	for _, part := range parts {
		if targets, known := targetsOf[part]; known {
			all = append(all, targets(p, b)...)
		} else if part != "load" {
			return fmt.Errorf("there is no part %q", part)
		}
	}
	if len(all) > 0 {
		err = compare(ctx, p, all, max(1, rounds))
	}
	if slices.Contains(parts, "load") && (err == nil || errors.Is(err, errMissed)) {
		err = errors.Join(err, p.repeatUnderLoad(ctx, b.clis, repeats))
	}
	return err
}

func compare(ctx context.Context, p *product, targets []target, rounds int) (missed error) {
	var works []*work
	for _, t := range targets {
		for _, w := range slices.Concat([]*work{t.work}, t.beside.needs, []*work{t.beside}) {
			if !slices.Contains(works, w) {
				works = append(works, w)
			}
		}
	}
	for round := range rounds + 1 {
		log.Printf("round %d; round 0 fills the caches, and does not count", round)
		for _, w := range works {
			if round == 0 && (w.cold || w.derive != nil) {
				continue
			}
			seconds, err := w.time(ctx, p)
			if err != nil {
				return err
			}
			if round > 0 {
				w.seconds = append(w.seconds, seconds)
			}
		}
	}
	fmt.Printf("| Work | Median of %d on %d cores | Range | Launches | Starts of a CLI | In launches | In the CLIs |\n|---|---|---|---|---|---|---|\n", rounds, runtime.NumCPU())
	for _, w := range works {
		fmt.Printf("| %s | %.2f s | %.2f to %.2f s | %d | %d | %.1f s | %.1f s |\n", w.name, w.median(), slices.Min(w.seconds), slices.Max(w.seconds),
			w.spent.launches, w.spent.starts, w.spent.inLaunches, w.spent.inCLIs)
	}
	fmt.Print("\n| Measure | Result | Target |\n|---|---|---|\n")
	report := func(name string, got, limit float64) {
		miss := ""
		if got > limit {
			miss, missed = " (missed)", errMissed
		}
		fmt.Printf("| %s | %.3g | at most %g%s |\n", name, got, limit, miss)
	}
	for _, t := range targets {
		report(t.work.name+" / "+t.beside.name+map[bool]string{true: ", in the worst round"}[t.eachRound], t.ratio(), t.limit)
	}
	if p.editMB > 0 {
		report("Most that one edit added to the disk, in MB", p.editMB, 5)
	}
	report("hookcanary's peak memory in any of them, in MB", p.peakMB, 150)
	return missed
}
