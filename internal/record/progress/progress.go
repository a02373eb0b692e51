// Package progress carries a run's progress from whichever process does the work to whichever shows it, through
// a log in the run's folder. It also tracks the stages of a step, for the step's heartbeats.
package progress

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/manifest"
)

// File is the log's name in a run's folder.
const File = "log.jsonl"

// Bisect is the subject of a bisect's own events. In a canary run's log, the first one follows the run's report.
const Bisect = "bisect"

// Event is one line of the log.
type Event struct {
	At time.Time `json:"at"`
	// Subject is a case's ID, or a step of the whole run.
	Subject string `json:"subject"`
	Text    string `json:"text"`
	// Result is set if the text is a finding, which a terminal keeps on the screen.
	Result bool `json:"result,omitempty"`
	// Done and Total are set if the event counts the subject's tries.
	Done  int `json:"done,omitempty"`
	Total int `json:"total,omitempty"`
}

// Log appends an event. No verdict depends on the log, so a line that cannot be written is dropped.
func Log(runDir, subject, text string) { write(runDir, Event{Subject: subject, Text: text}) }

// LogResult appends a finding that is known before its run has ended.
func LogResult(runDir, subject, text string) {
	write(runDir, Event{Subject: subject, Text: text, Result: true})
}

func write(runDir string, event Event) {
	event.At, event.Text = time.Now().UTC(), excerpt.Line(event.Text)
	_ = os.MkdirAll(runDir, 0o700)
	if file, err := os.OpenFile(filepath.Join(runDir, File), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_ = json.NewEncoder(file).Encode(event)
		_ = file.Close()
		// Lines are still added after the folder is sealed, while the run is delivered.
		_ = manifest.Amend(runDir, File)
	}
}

// PartID names the nth of the runs in which one piece of work is done, from 1.
func PartID(id string, n int) string { return id + "-part" + strconv.Itoa(n) }

// logs lists the logs of a run and of its parts. Each sandbox worker sends a log of its own.
func logs(runDir string) (paths []string) {
	for n, dir := 1, runDir; ; n, dir = n+1, PartID(runDir, n) {
		names, _ := fs.Glob(os.DirFS(dir), "*"+File)
		if len(names) == 0 {
			return paths
		}
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
}

// Follow shows each event of a run and of its parts as it is logged, and now and then one with no subject, which only says that
// time has passed. Its stop function shows the last ones.
func Follow(runDir string, show func(Event)) (stop func()) {
	shown := map[string]int{}
	drain := func() {
		var events []Event
		for _, name := range logs(runDir) {
			log, _ := os.ReadFile(name)
			log = log[:bytes.LastIndexByte(log, '\n')+1]
			for line := range bytes.Lines(log[min(shown[name], len(log)):]) {
				var event Event
				if shown[name] += len(line); json.Unmarshal(line, &event) == nil {
					events = append(events, event)
				}
			}
		}
		slices.SortStableFunc(events, func(a, b Event) int { return a.At.Compare(b.At) })
		for _, event := range events {
			show(event)
		}
	}
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		defer drain()
		for {
			select {
			case <-quit:
				return
			case <-time.After(150 * time.Millisecond):
				drain()
				show(Event{At: time.Now().UTC()})
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}

// Tail is the last n events, one a line.
func Tail(runDir string, n int) string {
	var text bytes.Buffer
	Follow(runDir, func(event Event) {
		if event.Subject != "" {
			text.WriteString(event.Subject + ": " + event.Text + "\n")
		}
	})()
	return excerpt.Tail(text.String(), n)
}
