package guard

import (
	"cmp"
	"context"
	"io/fs"
	"os"

	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Origin lets a worker that shares no folder with the home worker take the same snapshot of a project that was cloned.
type Origin struct {
	Address string `json:"address"`
	// Managed has the managed settings, by CLI. It travels through Temporal, so it lacks a folder, and a file that holds a
	// credential. A worker then needs its own copy, at the same path.
	Managed map[string]ManagedCopy `json:"managed,omitempty"`
}

// ManagedCopy is the content and the mode of a file of managed settings.
type ManagedCopy struct {
	Content []byte      `json:"content"`
	Mode    fs.FileMode `json:"mode"`
}

// SetOrigin records the commit that the project is a checkout of.
func (s *Spec) SetOrigin(address, commit string) {
	s.Commit, s.Origin = commit, &Origin{Address: address, Managed: map[string]ManagedCopy{}}
	for cli, file := range s.Managed {
		text, unread := disk.ReadText(file)
		content, err := disk.ReadFile(file)
		info, gone := os.Stat(file)
		if settings.HideCredentials(text); cmp.Or(unread, err, gone) == nil && secret.Redact(text) == text {
			s.Origin.Managed[cli] = ManagedCopy{Content: content, Mode: info.Mode().Perm()}
		}
	}
}

// Restore takes the snapshot again from its source, on a worker that does not have it.
func (s Spec) Restore(ctx context.Context, work workdir.Dir) error {
	if s.Git != "" {
		_, _, err := Fetch(ctx, work, s.Git, s.Commit)
		return err
	}
	if s.Origin != nil {
		c, err := fetch(ctx, work, s.Origin.Address, s.Commit)
		if err != nil {
			return err
		}
		defer c.Remove()
		// A repository that is a plugin is among the plugins too.
		project := s.Project
		s.Committed = s.Located(func(path string) string {
			if path == project {
				return c.Dir
			}
			return path
		})
		for cli, file := range s.Origin.Managed {
			s.Managed[cli] = c.Dir + "." + ManagedFile(cli)
			if err := os.WriteFile(s.Managed[cli], file.Content, file.Mode); err != nil {
				return err
			}
		}
	}
	_, err := s.Store(ctx, work)
	return err
}
