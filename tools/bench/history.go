package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/database"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/ledger/ledgertest"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

const (
	day = 24 * time.Hour
	// Each of the quick works is repeated this often in a round.
	quickRepeats = 20
)

// history is a work dir in which every repository of a fleet has been probed each day, with a new release, and the `serve`
// that runs on it.
type history struct {
	*product
	name  string
	weeks int
	front string
}

func longHistory(p *product, _ *bare) []target {
	week, year := &history{product: p, name: "week", weeks: 1}, &history{product: p, name: "year", weeks: 52}
	repeated := func(name string, h *history, once func(*history, context.Context) error) *work {
		return &work{name: fmt.Sprintf("%s after a %s, %d times", name, h.name, quickRepeats), before: h.start, do: func(ctx context.Context) (err error) {
			for i := 0; i < quickRepeats && err == nil; i++ {
				err = once(h, ctx)
			}
			return err
		}}
	}
	return []target{
		atMost(2, repeated("Front page", year, (*history).frontPage), repeated("Front page", week, (*history).frontPage)),
		atMost(2, repeated("status", year, (*history).status), repeated("status", week, (*history).status)),
	}
}

func (h *history) work() workdir.Dir { return workdir.Dir(filepath.Join(h.dir, h.name)) }

func (h *history) flags(command string) []string {
	return []string{command, "--config=" + h.name + ".yaml", "--work=" + h.name}
}

func (h *history) start(ctx context.Context) error {
	if h.front != "" {
		return nil
	}
	var ports []any
	for range 3 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
		_ = listener.Close()
	}
	h.front = fmt.Sprintf("http://127.0.0.1:%d/", ports[0])
	settings := fmt.Sprintf("name: policy\nschedules: {canary: off}\nlisten: %d\ntemporal: {port: %d, uiPort: %d}\n", ports...)
	serve := h.command(ctx, h.flags("serve")...)
	if err := cmp.Or(h.generate(), h.write(h.name+".yaml", settings), serve.Start()); err != nil {
		return err
	}
	h.open = append(h.open, serve)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(time.Second) {
		if err := h.frontPage(ctx); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// generate records the last two weeks at most as the product does, with their reports, which are pruned after that. It
// copies the earlier weeks from those inside the database, since 73,000 transactions would take many minutes.
func (h *history) generate() error {
	const keptWeeks = 2
	days := 7 * min(h.weeks, keptWeeks)
	for ago := days - 1; ago >= 0; ago-- {
		if err := ledgertest.RecordFleet(h.work(), "policy", fleetSize, 5, time.Now().Add(-time.Duration(ago)*day)); err != nil {
			return err
		}
	}
	var points int
	err := database.File{Path: h.work().State(ledger.File), Version: ledger.Format}.Write(func(tx *database.Tx) {
		const apart = 1_000_000
		for _, table := range []string{"results", "cells", "points"} {
			tx.Exec("CREATE TEMP TABLE old_" + table + " AS SELECT * FROM " + table)
		}
		for range h.weeks/keptWeeks - 1 {
			tx.Exec("UPDATE old_results SET id = id - ?, at = at - ?, run = id, version = '1.0.' || abs(id / ?)", apart, int64(days)*int64(day), fleetSize)
			tx.Exec("UPDATE old_points SET id = id - ?, at = at - ?, run = id", apart, int64(days)*int64(day))
			tx.Exec("UPDATE old_cells SET result = result - ?", apart)
			tx.Exec("INSERT INTO results SELECT * FROM old_results; INSERT INTO cells SELECT * FROM old_cells; INSERT INTO points SELECT * FROM old_points")
		}
		tx.Query("SELECT count(*) FROM points").One(&points)
	})
	if info, missing := os.Stat(h.work().State(ledger.File)); missing == nil {
		log.Printf("a %s has %d runs of a repository, in a ledger of %d MB", h.name, points, info.Size()/1e6)
	}
	return err
}

func (h *history) frontPage(context.Context) error {
	response, err := http.Get(h.front)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	page, err := io.ReadAll(response.Body)
	if n := bytes.Count(page, []byte(`href="project~`)); err == nil && n != fleetSize {
		err = fmt.Errorf("the front page has %d repositories:\n%.2000s", n, page)
	}
	return err
}

func (h *history) status(ctx context.Context) error {
	out, err := h.command(ctx, h.flags("status")...).CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte(stamp.Fleet)) {
		return fmt.Errorf("status: %w\n%s", err, out)
	}
	return nil
}
