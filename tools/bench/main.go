// Command bench times a hookcanary binary beside plain Docker, and prints the tables of docs/performance.md.
// It exits 1 if a target is missed. It needs Linux and a local engine.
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
	"time"
)

var basicProbes = []string{"shell", "read", "write"}

// work is one thing that is timed.
type work struct {
	name    string
	do      func(context.Context) error
	seconds []float64
}

func (w *work) median() float64 { return slices.Sorted(slices.Values(w.seconds))[len(w.seconds)/2] }

func main() {
	rounds := flag.Int("rounds", 3, "how often each work is timed")
	repeats := flag.Int("repeats", 20, "how often the verdicts are repeated under CPU load")
	sequential := flag.Bool("sequential", true, "time the sequential script, which takes most of the time")
	flag.Parse()
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	p, err := newProduct(flag.Arg(0))
	if err == nil && *rounds > 0 {
		err = compare(ctx, p, *rounds, *sequential)
	}
	if *repeats > 0 && (err == nil || errors.Is(err, errMissed)) {
		err = errors.Join(err, p.repeatUnderLoad(ctx, *repeats))
	}
	if err = errors.Join(err, os.RemoveAll(p.dir)); err != nil {
		log.Print(err)
		os.Exit(1)
	}
}

var errMissed = errors.New("a target is missed")

func compare(ctx context.Context, p *product, rounds int, withSequential bool) error {
	b, err := newBare(ctx, p.dir)
	if err != nil {
		return err
	}
	all := &work{name: "The eight probes that take no route", do: p.timed("--force", "--probe=shell,read,write,edit,parallel,subagent,mcp,wrapper")}
	forced := &work{name: "Forced run", do: p.timed("--force")}
	quiet := &work{name: "Quiet day", do: p.quietDay}
	few := &work{name: "9 cells of claude", do: p.timed("--cli=claude@"+p.pins["claude"], "--repeat=3")}
	many := &work{name: "90 cells of claude", do: p.timed("--cli=claude@"+p.pins["claude"], "--repeat=30")}
	floor := &work{name: "Floor", do: b.floor}
	script := &work{name: "Sequential script", do: b.sequential}
	works := []*work{all, forced, quiet, floor, few, many}
	log.Print("installing the CLIs, and caching their controls")
	if err := errors.Join(all.do(ctx), forced.do(ctx), few.do(ctx)); err != nil {
		return err
	}
	if withSequential {
		works = append(works, script)
	}
	for range rounds {
		for _, w := range works {
			started := time.Now()
			if err := w.do(ctx); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			w.seconds = append(w.seconds, time.Since(started).Seconds())
			log.Printf("%s: %.1f s", w.name, w.seconds[len(w.seconds)-1])
		}
	}

	fmt.Printf("| Work | Median of %d on %d cores | Range |\n|---|---|---|\n", rounds, runtime.NumCPU())
	for _, w := range works {
		fmt.Printf("| %s | %.1f s | %.1f to %.1f s |\n", w.name, w.median(), slices.Min(w.seconds), slices.Max(w.seconds))
	}
	fmt.Print("\n| Measure | Result | Target |\n|---|---|---|\n")
	atMost := func(name string, got, limit float64) {
		miss := ""
		if got > limit {
			miss, err = " (missed)", errMissed
		}
		fmt.Printf("| %s | %.3g | at most %g%s |\n", name, got, limit, miss)
	}
	ratio := func(w, beside *work, limit float64) {
		atMost(w.name+" / "+beside.name, w.median()/beside.median(), limit)
	}
	ratio(forced, floor, 1.25)
	if withSequential {
		ratio(forced, script, 0.2)
	}
	ratio(quiet, forced, 0.2)
	ratio(all, forced, 2)
	ratio(many, few, 11)
	atMost("hookcanary's peak memory in any of them, in MB", p.peakMB, 150)
	return err
}
