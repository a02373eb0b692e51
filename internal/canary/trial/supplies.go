package trial

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/canary/launch"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// supplies fetches what a repository's hooks turn out to lack. A hook that lacks nothing never waits for it.
type supplies struct {
	t     *trial
	order install.Order

	mu        sync.Mutex
	manifests install.Manifests
	got       []install.Supply
	// asked are the needs that a fetch was tried for, and failed says what went wrong with some.
	asked  []install.Need
	failed []string
	// watched are the programs whose use still shows a need, and image the one with the Debian packages of got.
	watched []string
	image   string
	// changes counts the times that any of those have changed.
	changes int
}

// newSupplies starts with what the project's last run needed, as far as that is still there.
func newSupplies(ctx context.Context, t *trial, order install.Order) (*supplies, error) {
	s := &supplies{t: t, order: order, image: t.spec.Image}
	if t.task.Guard.Project == "" {
		return s, nil
	}
	// Without the snapshot, which only a worker with a finished build can lack, no lock file is known.
	s.manifests, _ = t.host.Manifests(t.task.Guard)
	s.watched = s.manifests.Watched()
	earlier, _ := disk.ReadJSON[[]install.Need](s.file())
	for _, need := range earlier {
		if t.host.HasSupply(ctx, order, s.manifests, need) {
			if err := s.fetch(ctx, need); err != nil {
				return nil, err
			}
		}
	}
	s.watched = slices.DeleteFunc(s.watched, func(program string) bool {
		needs := s.manifests.Needs(program, ".", "")
		return len(needs) > 0 && !slices.ContainsFunc(needs, func(need install.Need) bool { return !slices.Contains(s.asked, need) })
	})
	return s, nil
}

func (s *supplies) file() string {
	return s.t.host.Work.Cache("guards", digest.Of([]string{"needs", s.t.task.Project})+".json")
}

// give completes a launch's spec. It returns a number for takeUp.
func (s *supplies) give(spec *launch.Spec) (changes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	spec.Image, spec.Supplies, spec.NotFetched, spec.Watched = s.image, slices.Clone(s.got), slices.Clone(s.failed), slices.Clone(s.watched)
	return s.changes
}

// takeUp fetches what the hooks of a launch lacked. It reports whether a further launch would get more than that one did.
func (s *supplies) takeUp(ctx context.Context, record evidence.Launch, changes int) (more bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lacked := false
	for _, hook := range record.Lacking {
		lacked = true
		if slices.Contains(s.watched, hook.Lacks.Program) {
			s.watched, s.changes = slices.DeleteFunc(s.watched, func(program string) bool { return program == hook.Lacks.Program }), s.changes+1
		}
		for _, need := range s.manifests.Needs(hook.Lacks.Program, hook.Lacks.At, hook.Command) {
			if s.t.task.Guard.Project == "" || slices.Contains(s.asked, need) {
				continue
			}
			s.t.log("fetching " + need.String() + ", which a hook needs")
			if err := errors.Join(s.fetch(ctx, need), disk.WriteJSON(s.file(), s.asked)); err != nil {
				return false, err
			}
		}
	}
	return lacked && s.changes > changes, nil
}

// fetch returns an error only if the sandbox fails. A fetch that fails is reported with the hook that needed it.
func (s *supplies) fetch(ctx context.Context, need install.Need) error {
	supply, err := s.t.host.Supply(ctx, s.order, s.manifests, need)
	image := s.image
	if err == nil && supply.Package != "" {
		image, err = s.t.host.WithPackages(ctx, s.image, []string{supply.Package})
	}
	switch {
	case errors.As(err, new(*command.Failure)) || errors.As(err, new(*result.Failure)):
		s.failed = append(s.failed, need.String()+" could not be fetched: "+excerpt.Line(excerpt.Tail(err.Error(), 3)))
	case err != nil:
		return err
	default:
		s.got, s.image = append(s.got, supply), image
	}
	s.asked, s.changes = append(s.asked, need), s.changes+1
	return nil
}
