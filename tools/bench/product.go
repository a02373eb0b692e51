package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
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
	// peakMB is the most memory that hookcanary has used, and editMB the most disk space that an edit under --watch has.
	peakMB, editMB float64
	// rerun is the work that two parts have.
	rerun *work
	// open are the commands that run until the benchmark ends.
	open []*exec.Cmd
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
	return p, p.write("hookcanary.yaml", p.config(slices.Sorted(maps.Keys(p.pins))))
}

func (p *product) config(clis []string) string {
	config := "probes: [" + strings.Join(basicProbes, ", ") + "]\nclis:\n"
	for _, name := range clis {
		config += "  - " + name + "@" + p.pins[name] + "\n"
	}
	return config
}

func (p *product) write(name, content string) error {
	path := filepath.Join(p.dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755))
}

func (p *product) claude() string { return "--cli=claude@" + p.pins["claude"] }

func (p *product) close() error {
	for _, cmd := range p.open {
		_ = cmd.Wait() // its context has ended
	}
	return os.RemoveAll(p.dir)
}

func (p *product) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.binary, args...)
	cmd.Dir, cmd.Cancel = p.dir, func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

func (p *product) run(ctx context.Context, args ...string) (run result.Run, err error) {
	out, err := p.output(ctx, append([]string{"run"}, args...)...)
	if err != nil {
		return run, err
	}
	return run, json.Unmarshal(out, &run)
}

// output runs a command and returns its JSON. It fails unless everything passes.
func (p *product) output(ctx context.Context, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := p.command(ctx, append(args, "--json", "--work=work")...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return nil, err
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
				return nil, fmt.Errorf("%w\n%.4000s\n%s", err, &stdout, &stderr)
			}
			return stdout.Bytes(), nil
		}
	}
}

func (p *product) timed(args ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := p.output(ctx, args...)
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
