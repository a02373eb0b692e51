package main

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
)

// spent is where the time of a work's launches went, by their own evidence.
type spent struct {
	launches, starts int
	// inLaunches counts from the start of each container until its effects are read, and inCLIs only while its CLI runs.
	inLaunches, inCLIs float64
}

// spentSince adds up the launches that began after a time.
func (p *product) spentSince(since time.Time) (s spent, err error) {
	files, err := filepath.Glob(filepath.Join(p.dir, "*work/runs/*/cases/*/*", evidence.LaunchFile))
	for _, file := range files {
		starts, _ := filepath.Glob(filepath.Join(filepath.Dir(file), "cli*", command.RecordFile))
		count := s.starts
		for _, start := range starts {
			ran, unread := disk.ReadJSON[command.Record](start)
			if err = errors.Join(err, unread); ran.Started.After(since) {
				s.starts, s.inCLIs = s.starts+1, s.inCLIs+ran.Seconds
			}
		}
		if s.starts > count {
			launch, unread := disk.ReadJSON[evidence.Launch](file)
			s.launches, s.inLaunches, err = s.launches+1, s.inLaunches+launch.Seconds(), errors.Join(err, unread)
		}
	}
	return s, err
}
