package docs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/gateway"
	"github.com/hookcanary/hookcanary/internal/docs/translate"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
)

// These files in the run's folder let a retry go on after a kill: the paths written so far, and the tokens spent.
const (
	touchedFile = "touched"
	spentFile   = "spent.json"
)

// Translate brings the translations up to date and, in a repository, commits them. However many pages there are, it
// is one step: their progress is in the cache, and none of it in the workflow's history.
func (r *Run) Translate(ctx context.Context) error {
	touched, err := os.OpenFile(r.work.Run(r.ID, touchedFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = touched.Close() }()
	options := r.TranslateOptions
	options.Dir = r.folder()
	if options.Spent, err = disk.ReadJSON[gateway.Usage](r.work.Run(r.ID, spentFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	options.BeforeWrite = func(file string) error {
		_, err := touched.WriteString(file + "\x00")
		return err
	}
	spent := options.Spent
	options.Progress = func(p translate.Progress) {
		r.log("translate", p.String())
		if p.Spent != spent {
			spent = p.Spent
			_ = disk.WriteJSON(r.work.Run(r.ID, spentFile), spent)
		}
	}
	if r.Translation, err = translate.Run(ctx, options); err != nil || r.Address == "" {
		return err
	}
	return r.commit(ctx, options)
}

// commit takes the files that the translation wrote or removed, and no others.
func (r *Run) commit(ctx context.Context, options translate.Options) error {
	root, err := filepath.EvalSymlinks(r.root())
	if err != nil {
		return err
	}
	touched, err := os.ReadFile(r.work.Run(r.ID, touchedFile))
	if err != nil {
		return err
	}
	files := strings.FieldsFunc(string(touched), func(r rune) bool { return r == 0 })
	if len(files) > 0 {
		// If the repository has a cache file, update it, so that a manual run does not translate these pages again.
		folder, _ := filepath.EvalSymlinks(options.Dir)
		own := cache.Locate(root, folder)
		if resolved, _ := filepath.EvalSymlinks(own); resolved == own {
			if err := cache.Export(options.Cache, own); err != nil {
				return err
			}
			files = append(files, own)
		}
	}
	for i, file := range files {
		if files[i], err = filepath.Rel(root, file); err != nil {
			return err
		}
	}
	clone, err := r.clone(ctx)
	if err != nil {
		return err
	}
	r.Commit, err = clone.Commit(ctx, r.Base, files, fmt.Sprintf("docs: update translations\n\nMachine-translated by hookcanary from %s.", r.Base))
	if err == nil {
		r.log("commit", cmp.Or(r.Commit, "no change"))
	}
	return err
}
