package translate

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/mdx"
	"github.com/hookcanary/hookcanary/internal/docs/site"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo"
)

// finish does what depends on which translations exist: pruning, links between them, and the navigation.
func (r *run) finish(ctx context.Context) (err error) {
	if err := r.prune(ctx); err != nil {
		return err
	}
	if r.tree, err = site.Load(ctx, r.tree.Dir); err != nil {
		return err
	}
	for _, page := range r.tree.Pages {
		if _, chosen := r.language(page.Lang); chosen && page.Source != nil {
			if err := r.relink(page); err != nil {
				return err
			}
		}
	}
	for _, language := range r.Languages {
		if err := r.updateLanguageLinks(language.Code); err != nil {
			return err
		}
	}
	return r.navigation(ctx)
}

type orphan struct {
	cache.Key
	output string
}

// orphans lists the translations whose English source has been deleted. A page that neither the cache nor git's history
// ties to a source was written for its language alone, and is not an orphan.
func (r *run) orphans(ctx context.Context) []orphan {
	found := map[string]orphan{}
	for _, key := range r.cache.Keys() {
		if _, chosen := r.language(key.Lang); !chosen || !filepath.IsLocal(key.Source) {
			continue
		}
		if source := r.tree.Page(key.Source); key.Source == cache.Readme && source == nil {
			if r.tree.Readme() == "" {
				found[ReadmePath(key.Lang)] = orphan{key, ReadmePath(key.Lang)}
			}
		} else if _, err := os.Lstat(r.tree.Abs(key.Source)); errors.Is(err, fs.ErrNotExist) && site.Route(key.Source) != key.Source {
			output := r.tree.Translation(key.Source, key.Lang)
			found[output] = orphan{key, output}
		}
	}
	for _, language := range r.Languages {
		// Recognise a translated README by its notice too. Pruning deletes its cache entry, but each checkout brings the
		// file back until the pull request is merged.
		if output := ReadmePath(language.Code); r.tree.Readme() == "" {
			if text, _ := mdx.Read(r.tree.Abs(output)); strings.Contains(text, language.Notice) {
				found[output] = orphan{cache.Key{Source: cache.Readme, Lang: language.Code}, output}
			}
		}
	}
	deleted := sync.OnceValue(func() map[string]string {
		sources := map[string]string{}
		for _, source := range gitrepo.Deleted(ctx, r.tree.Dir) {
			for _, language := range r.Languages {
				sources[r.tree.Translation(source, language.Code)] = source
			}
		}
		return sources
	})
	for _, page := range r.tree.Pages {
		if _, chosen := r.language(page.Lang); !chosen || page.Source != nil || found[page.Path].output != "" {
			continue
		}
		if source := deleted()[page.Path]; source == "" {
			r.report.Kept = append(r.report.Kept, page.Path)
		} else if _, err := os.Lstat(r.tree.Abs(source)); err != nil {
			found[page.Path] = orphan{cache.Key{Source: source, Lang: page.Lang}, page.Path}
		}
	}
	var orphans []orphan
	for _, output := range slices.Sorted(maps.Keys(found)) {
		orphans = append(orphans, found[output])
	}
	return orphans
}

func (r *run) prune(ctx context.Context) error {
	for _, o := range r.orphans(ctx) {
		file := r.tree.Abs(o.output)
		if folder, _ := r.tree.Inside(filepath.Dir(file)); folder == filepath.Dir(file) {
			if err := r.BeforeWrite(file); err != nil {
				return err
			}
			if err := os.Remove(file); err == nil {
				r.report.Pruned = append(r.report.Pruned, o.output)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			// Only an empty folder can be removed, so this stops at the first that is in use.
			for folder != r.tree.Dir && os.Remove(folder) == nil {
				folder = filepath.Dir(folder)
			}
		}
		if err := r.cache.Delete(o.Key); err != nil {
			return err
		}
	}
	return nil
}
