package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// product runs the binary in a project that pins the nine CLIs.
type product struct {
	binary, dir string
	pins        map[string]string
	peakMB      float64
}

func newProduct(binary string) (p *product, err error) {
	p = &product{}
	catalog, err := profile.Load(nil)
	if err != nil {
		return p, err
	}
	if p.binary, err = filepath.Abs(binary); err != nil {
		return p, err
	}
	if p.dir, err = os.MkdirTemp("", "hookcanary-bench-"); err != nil {
		return p, err
	}
	p.pins = catalog.Pins()
	config := "probes: [" + strings.Join(basicProbes, ", ") + "]\nclis:\n"
	for _, name := range slices.Sorted(maps.Keys(p.pins)) {
		config += "  - " + name + "@" + p.pins[name] + "\n"
	}
	return p, os.WriteFile(filepath.Join(p.dir, "hookcanary.yaml"), []byte(config), 0o600)
}

// run fails unless every CLI passes.
func (p *product) run(ctx context.Context, args ...string) (run result.Run, err error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, p.binary, append([]string{"run", "--json", "--work=work"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := cmd.Start(); err != nil {
		return run, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	// The usage that a wait reports would count the Temporal server too.
	for ticks := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-ticks:
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			_, rest, _ := strings.Cut(string(status), "VmHWM:")
			var kib float64
			_, _ = fmt.Sscan(rest, &kib)
			p.peakMB = max(p.peakMB, kib*1024/1e6)
		case err := <-ended:
			if err != nil {
				return run, fmt.Errorf("%w\n%s\n%s", err, &stdout, &stderr)
			}
			return run, json.Unmarshal(stdout.Bytes(), &run)
		}
	}
}

func (p *product) timed(args ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := p.run(ctx, args...)
		return err
	}
}

func (p *product) quietDay(ctx context.Context) error {
	run, err := p.run(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(run.CLIs, func(row result.CLI) bool { return !row.Gated }); i >= 0 {
		return fmt.Errorf("%s was not gated", run.CLIs[i].Name)
	}
	seconds := func(t time.Time) string { return fmt.Sprintf("%.3f", float64(t.UnixMilli())/1000) }
	events, err := docker(ctx, nil, "events", "--since", seconds(run.Started), "--until", seconds(time.Now()), "--filter", "type=container", "--filter", "event=create")
	if err == nil && events != "" {
		err = fmt.Errorf("containers were made:\n%s", events)
	}
	return err
}

// repeatUnderLoad shows that no verdict depends on speed.
func (p *product) repeatUnderLoad(ctx context.Context, repeats int) error {
	log.Printf("%d repeats, beside a busy loop on each core", repeats)
	loaded, stop := context.WithCancel(ctx)
	defer stop()
	for range runtime.NumCPU() {
		go func() {
			for loaded.Err() == nil {
				continue
			}
		}()
	}
	run, err := p.run(ctx, fmt.Sprint("--repeat=", repeats))
	verdicts := map[result.Verdict]int{}
	for _, row := range run.CLIs {
		for _, cell := range row.Probes {
			verdicts[cell.Verdict]++
		}
	}
	if err == nil {
		fmt.Printf("\n%d repeats under CPU load: %d of %d cells PASS.\n", repeats, verdicts[result.Pass], repeats*len(p.pins)*len(basicProbes))
	}
	return err
}
