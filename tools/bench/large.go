package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/sandbox"
)

const (
	largeFiles    = 50_000
	largeFileSize = 10_000
)

// largeRepository times a repository of 50,000 files and 500 MB, with one hook and one try.
func largeRepository(p *product, _ *bare) []target {
	generated := false
	generate := func(ctx context.Context) error {
		if generated {
			return nil
		}
		generated = true
		return errors.Join(p.writeRuled("small"), p.generateLarge(ctx))
	}
	w := &watcher{product: p, folder: "large"}
	first := &work{name: "First check of 50,000 files", cold: true, do: p.timed("check", "large", "--force", p.claude()), before: func(ctx context.Context) error {
		p.removeCopies(ctx, "work")
		return p.shell(ctx, "sync")
	}}
	// Without sync, the tiny check would wait for the disk to take the clone, and so flatter the ratio.
	tiny := &work{name: "Check of a tiny repository", do: p.timed("check", "small", "--force", p.claude()), before: func(ctx context.Context) error {
		return errors.Join(generate(ctx), p.shell(ctx, "sync"))
	}}
	clone := &work{
		name: "git clone of 50,000 files", cold: true,
		before: func(ctx context.Context) error { return p.shell(ctx, "rm -rf clone; sync") },
		do:     func(ctx context.Context) error { return p.shell(ctx, "git clone -q large clone") },
	}
	rerun := &work{name: "Rerun under --watch in 50,000 files", do: w.save, before: func(ctx context.Context) error {
		return errors.Join(generate(ctx), w.start(ctx), p.shell(ctx, "sync"))
	}}
	return []target{
		atMost(2, rerun, p.tinyRerun()),
		atMost(3, first, &work{name: "The clone and the tiny check", needs: []*work{clone, tiny}, derive: func() float64 { return clone.last + tiny.last }}),
	}
}

func (p *product) shell(ctx context.Context, script string) error {
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir = p.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, out)
	}
	return nil
}

// generateLarge commits files of random words, 20 to a folder.
func (p *product) generateLarge(ctx context.Context) error {
	random, words := rand.New(rand.NewPCG(1, 2)), make([]string, 1000)
	for i := range words {
		words[i] = fmt.Sprintf("%x%c", random.Uint32(), " \n"[i%8/7])
	}
	for i := range largeFiles {
		var text strings.Builder
		for text.Len() < largeFileSize {
			text.WriteString(words[random.IntN(len(words))])
		}
		if err := p.write(fmt.Sprintf("large/src/p%d/m%d/f%d.txt", i/1000, i/20%50, i), text.String()); err != nil {
			return err
		}
	}
	return errors.Join(p.writeRuled("large"), p.shell(ctx, `cd large; git init -q -b main
git ls-files -z --others | xargs -0 -n 5000 git -c core.bigFileThreshold=1 -c pack.compression=1 update-index --add --
git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.invalid commit -qm files`))
}

// removeCopies deletes the snapshots of some work dirs, and their volumes on the engine.
func (p *product) removeCopies(ctx context.Context, works ...string) {
	for _, name := range works {
		work := workdir.Dir(filepath.Join(p.dir, name))
		owner, unusable := work.Owner()
		engine, err := sandbox.Open(owner)
		if err == nil {
			err = errors.Join(engine.Evict(ctx, func(c sandbox.Cached) bool { return strings.HasPrefix(c.Key, "guard-") }), engine.Close())
		}
		if err = errors.Join(err, unusable, os.RemoveAll(work.Cache("guards"))); err != nil {
			log.Print("cannot remove the copies of repositories: ", err)
		}
	}
}

// diskMB is the size of a work dir, and of the volumes that it has on the engine.
func (p *product) diskMB(ctx context.Context, name string) (megabytes float64, err error) {
	work := workdir.Dir(filepath.Join(p.dir, name))
	owner, err := work.Owner()
	volumes, unlisted := docker(ctx, nil, "volume", "ls", "--filter", "label=hookcanary.owner="+owner, "--format", "{{.Mountpoint}}")
	out, failure := exec.CommandContext(ctx, "du", append([]string{"-skc", string(work)}, strings.Fields(volumes)...)...).Output()
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	_, unread := fmt.Sscan(lines[len(lines)-1], &megabytes)
	return megabytes * 1024 / 1e6, errors.Join(err, unlisted, failure, unread)
}
