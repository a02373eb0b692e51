package trial

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/canary/discover"
	"github.com/hookcanary/hookcanary/internal/canary/launch"
	"github.com/hookcanary/hookcanary/internal/canary/observe"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// stopPatience limits a launch in which discovery waits for the hooks at the end of a turn or before a commit, which can run a whole test suite.
const stopPatience = 2 * time.Minute

// discover makes the launches of the probe Safeguards, and saves what it chose to try beside them.
func (t *trial) discover(ctx context.Context) error {
	own := t.task.Probes[slices.IndexFunc(t.task.Probes, func(p probe.Probe) bool { return p.Name == probe.Safeguards })]
	record, err := discover.Run(ctx, discover.Input{
		Target: t.target, Found: t.spec.Guard.Found, Unreadable: t.task.Guard.Unreadable, Quick: own.Quick, Make: t.round, Log: t.log,
		Cache: t.host.Work.Cache("controls", digest.Of([]string{"screened", string(t.controlCache())})[:24]),
	})
	if err != nil {
		return err
	}
	return errors.Join(disk.WriteJSON(filepath.Join(t.folder, discover.File), record), t.report(evidence.Launch{}))
}

// round makes one of discovery's rounds, in as many launch slots as are free.
func (t *trial) round(ctx context.Context, round discover.Round) (all []evidence.Launch, err error) {
	var mu sync.Mutex
	var jobs []func() error
	for _, group := range probe.Groups(round.Tries, t.target, probe.Safeguards+"-"+round.Name) {
		t.counter.Expect(len(group.Tries))
		jobs = append(jobs, func() error {
			records, err := t.counted(ctx, group, func(spec *launch.Spec) {
				if spec.Edits = round.Edits(group.When.Variant); (group.Tries[0].Stops() || group.When.Setup != "") && spec.Timeout == 0 {
					spec.Timeout = stopPatience
				}
				if round.Screen != nil {
					spec.Screen = func(ctx context.Context, s *launch.Screener) error {
						defer progress.Begin(ctx, "screening the hooks", discover.Budget)()
						return round.Screen(ctx, s)
					}
				}
			})
			if stopped := t.needingControl(group, observe.NewCase(records, nil)); err == nil && len(stopped.Tries) > 0 {
				var controls []evidence.Launch
				controls, err = t.control(ctx, stopped)
				records = append(records, controls...)
			}
			mu.Lock()
			defer mu.Unlock()
			all = append(all, records...)
			return err
		})
	}
	spare := t.spare
	if round.Screen != nil {
		spare = nil
	}
	err = inSlots(spare, jobs)
	return all, err
}

// WithDiscovery returns the state with what discovery has saved in the case's folder, if it has.
func (s State) WithDiscovery(runDir string) (State, error) {
	record, err := disk.ReadJSON[discover.Record](filepath.Join(runDir, evidence.CaseDir(s.Case.ID), discover.File))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err == nil {
		s.Discovery = &record
	}
	return s, err
}

func (s State) safeguards(launches []evidence.Launch) []result.Safeguard {
	rules := slices.DeleteFunc(slices.Clone(s.Probes), func(p probe.Probe) bool { return p.Rule == nil || p.Survey })
	return discover.Assess(s.Discovery, launches, s.Target(""), probe.Compile(rules, s.Target("")))
}
