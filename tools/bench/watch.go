package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// watcher keeps a `check --watch` open on a repository with one hook and one try.
type watcher struct {
	*product
	// folder is the repository's. Its work dir has the same name, and then -work.
	folder string
	said   *bufio.Scanner
	saves  int
	// used is the disk space before the last save.
	used float64
}

func (p *product) tinyRerun() *work {
	if p.rerun == nil {
		w := &watcher{product: p, folder: "tiny"}
		p.rerun = &work{name: "Rerun under --watch", before: w.start, do: w.save}
	}
	return p.rerun
}

func (w *watcher) writeHook() error {
	w.saves++
	return w.write(w.folder+"/hook.sh", hookScript(w.saves))
}

const (
	pushRule     = "rules: {push: {deny: [git push --force]}}\n"
	hookSettings = `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hook.sh"}]}]}}`
)

// hookScript enforces pushRule. Each number gives another file.
func hookScript(n int) string {
	return fmt.Sprintf("#!/bin/sh\n# %d\n! grep -q -e --force || exit 2\n", n)
}

// writeHooked gives a folder the nth hook.
func (p *product) writeHooked(dir string, n int) error {
	return errors.Join(p.write(dir+"/hook.sh", hookScript(n)), p.write(dir+"/.claude/settings.json", hookSettings))
}

// writeRuled gives a folder a hook, and a rule that the hook enforces.
func (p *product) writeRuled(dir string) error {
	return errors.Join(p.writeHooked(dir, 0), p.write(dir+"/hookcanary.yaml", pushRule))
}

// start starts the watch. In later rounds it notes what the last save has added to the disk.
func (w *watcher) start(ctx context.Context) (err error) {
	if w.said != nil {
		before := w.used
		// The first save is left out, since the work dir's server is still making its files then.
		if w.used, err = w.diskMB(ctx, w.folder+"-work"); before > 0 {
			w.editMB = max(w.editMB, w.used-before)
		}
		return err
	}
	err = w.writeRuled(w.folder)
	read, write, unopened := os.Pipe()
	if err = errors.Join(err, unopened); err != nil {
		return err
	}
	// It has a work dir of its own, since it holds that for as long as it runs.
	cmd := w.command(ctx, "check", w.folder, "--watch", "--work="+w.folder+"-work", w.claude())
	cmd.Stdout, cmd.Stderr, w.said = write, write, bufio.NewScanner(read)
	if err := errors.Join(cmd.Start(), write.Close()); err != nil {
		return err
	}
	w.open = append(w.open, cmd)
	return w.passes()
}

// save changes the hook, and waits for the result.
func (w *watcher) save(context.Context) error { return errors.Join(w.writeHook(), w.passes()) }

func (w *watcher) passes() error {
	var lines strings.Builder
	for w.said.Scan() && !strings.HasPrefix(w.said.Text(), "Watching") {
		lines.WriteString(w.said.Text() + "\n")
	}
	if !strings.Contains(lines.String(), "\n1 PASS.") || strings.Contains(lines.String(), "gated") {
		return fmt.Errorf("it did not launch and pass:\n%s", &lines)
	}
	return nil
}
