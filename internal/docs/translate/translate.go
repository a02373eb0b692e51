// Package translate keeps the translations of a Mintlify tree and of its README up to date.
package translate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/gateway"
	"github.com/hookcanary/hookcanary/internal/docs/site"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// Options says what to translate, and how.
type Options struct {
	Dir string
	// Cache is the path of the cache file. If it is empty, the cache in the repository is used.
	Cache     string
	Languages []site.Language
	// Models is by language code.
	Models map[string]string
	// Keep lists terms that stay in English.
	Keep                       []string
	MaxConcurrent, MaxAttempts int
	gateway.Limits
	// Spent is what an earlier attempt at the same run has used.
	Spent gateway.Usage
	// Force, if set, makes every translation from before this time count as stale.
	Force  time.Time
	DryRun bool
	// Progress, if set, is called after each translation, one call at a time.
	Progress func(Progress) `json:"-"`
	// BeforeWrite, if set, is called with each path on disk before it is written or removed. Calls may be concurrent.
	BeforeWrite func(file string) error `json:"-"`
}

// Progress reports one translation.
type Progress struct {
	Done, Total int
	Output      string
	// Err is why it failed, or empty.
	Err   string
	Spent gateway.Usage
}

// String is the progress on one line.
func (p Progress) String() string {
	return excerpt.Line(fmt.Sprintf("[%d/%d] %s: %s", p.Done, p.Total, p.Output, cmp.Or(p.Err, "done")))
}

// task is one source to translate into one language.
type task struct {
	cache.Key
	language site.Language
	source   cache.Source
	// page is nil for the README. from is the path of the source on disk, and output is relative to the docs folder.
	page         *site.Page
	from, output string
	force        bool
}

type run struct {
	Options
	cache  *cache.Cache
	client func() (*gateway.Client, error)
	// credentials must never be written into a page.
	credentials []string

	// mu guards report and tree. Even reading the tree writes to it, since it loads some data lazily.
	mu     sync.Mutex
	tree   *site.Site
	report Report
}

// Run translates what has changed. A page that fails is in the report and is no error. When the run has to stop
// early, the report says why, and what it had done is kept.
func Run(ctx context.Context, options Options) (report *Report, err error) {
	r := &run{Options: options, credentials: gateway.Credentials(), report: newReport(options)}
	if r.BeforeWrite == nil {
		r.BeforeWrite = func(string) error { return nil }
	}
	if r.tree, err = site.Load(ctx, options.Dir); err != nil {
		return nil, err
	}
	// Rewriting the navigation would drop the first of two equal keys, and the pages under it.
	if repeats := r.tree.Config.Get("navigation").DuplicateKeys(); len(repeats) > 0 {
		return nil, usage.Errorf("%s:%d: %s", r.tree.Abs(repeats[0].File), repeats[0].Line, repeats[0])
	}
	r.client = sync.OnceValues(func() (*gateway.Client, error) { return gateway.New(options.Limits, options.Spent) })
	own := cache.Locate(r.tree.Root, r.tree.Dir)
	file := cmp.Or(options.Cache, own)
	if r.cache, err = r.readCache(file, own); err != nil {
		return nil, err
	}
	tasks, err := r.plan()
	if err != nil {
		return nil, err
	}
	if options.DryRun {
		r.estimate(ctx, tasks)
		return r.report.sorted(), nil
	}
	if len(tasks) > 0 {
		if _, err := r.client(); err != nil {
			return nil, err
		}
	}
	var save func() error
	if r.cache, save, err = cache.Open(file); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, save()) }()
	if err := removeTempFiles(r.tree.Dir, file, own); err != nil {
		return nil, err
	}
	r.mergeRepoCache(r.cache, file, own)
	if err := r.translateAll(ctx, tasks); err != nil {
		return nil, err
	}
	if err := r.finish(ctx); err != nil {
		return nil, err
	}
	return r.report.sorted(), nil
}

func (r *run) readCache(file, own string) (*cache.Cache, error) {
	entries, err := cache.Read(file)
	if err == nil {
		r.mergeRepoCache(entries, file, own)
	}
	return entries, err
}

// mergeRepoCache adds the entries of the repository's own cache file, which a manual run may have committed.
func (r *run) mergeRepoCache(entries *cache.Cache, file, own string) {
	if file == own {
		return
	}
	if inTree, err := cache.Read(own); err == nil {
		entries.MergeNewer(inTree)
	}
}

// ReadmePath is where the README's translation goes, relative to the docs folder.
func ReadmePath(code string) string { return path.Join(site.ReadmeFolder, "README."+code+".md") }

// plan lists the translations that are due.
func (r *run) plan() ([]task, error) {
	var sources []task
	for _, page := range r.tree.English() {
		sources = append(sources, task{Key: cache.Key{Source: page.Path}, page: page, from: r.tree.Abs(page.Path)})
	}
	if readme := r.tree.Readme(); readme != "" && r.tree.Page(cache.Readme) == nil {
		sources = append(sources, task{Key: cache.Key{Source: cache.Readme}, from: readme})
	}
	r.report.Sources, r.report.Cached, r.report.Failed = len(sources), 0, []Failure{}
	var tasks []task
	for _, j := range sources {
		var unreadable error
		j.source, unreadable = cache.ReadSource(j.from)
		for _, j.language = range r.Languages {
			if j.Lang, j.output = j.language.Code, ReadmePath(j.language.Code); j.page != nil {
				j.output = r.tree.Translation(j.Source, j.Lang)
			}
			if there := r.tree.Page(j.output); there != nil && there.Role == site.Served && there.Lang == "" && there.InNav {
				return nil, usage.Errorf("%s is an English page, and the %s translation of %s would replace it; move it, or leave out %q",
					j.output, j.language.Name, j.Source, j.Lang)
			}
			entry, _ := r.cache.Get(j.Key)
			j.force = !r.Force.IsZero() && entry.TranslatedAt < r.Force.UTC().Format(cache.TimeFormat)
			switch {
			case unreadable != nil:
				r.fail(j.Key, unreadable)
			case !j.force && r.cache.State(j.Key, j.source, r.tree.Abs(j.output)) == cache.Fresh:
				r.report.Cached++
			default:
				tasks = append(tasks, j)
			}
		}
	}
	return tasks, nil
}

func (r *run) translateAll(ctx context.Context, tasks []task) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(r.MaxConcurrent)
	done := 0
	for _, j := range tasks {
		if running.Err() != nil || r.stopped() {
			break
		}
		group.Go(func() error {
			if r.stopped() {
				return nil
			}
			err := r.translate(running, j)
			if running.Err() != nil && err != nil {
				return running.Err()
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			// Return no error, which would cancel the requests in flight. They are already paid for.
			if errors.Is(err, gateway.ErrStop) {
				r.report.stop(err)
				return nil
			}
			progress := Progress{Done: done + 1, Total: len(tasks), Output: j.output, Spent: r.report.Usage}
			if done++; err != nil {
				progress.Err = r.fail(j.Key, err)
			} else {
				r.report.Translated = append(r.report.Translated, j.output)
			}
			if r.Progress != nil {
				r.Progress(progress)
			}
			return nil
		})
	}
	err := cmp.Or(group.Wait(), ctx.Err())
	r.report.Pending = len(tasks) - done
	return err
}

func (r *run) stopped() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.report.Stopped != ""
}

func (r *run) language(code string) (site.Language, bool) {
	i := slices.IndexFunc(r.Languages, func(l site.Language) bool { return l.Code == code })
	if i < 0 {
		return site.Language{}, false
	}
	return r.Languages[i], true
}

// estimate is a dry run: it counts what would be asked, and changes nothing.
func (r *run) estimate(ctx context.Context, tasks []task) {
	planned := map[string]bool{}
	for _, j := range tasks {
		draft, err := r.draft(j)
		if err != nil {
			r.fail(j.Key, err)
			continue
		}
		planned[j.output], r.report.Translated = true, append(r.report.Translated, j.output)
		r.report.Estimate.Add(r.sectionTranslator(j.Key, j.language, j.force).estimate(draft.Sections))
	}
	for _, language := range r.Languages {
		labels := r.labels(language, func(file string) bool { return planned[file] || r.tree.Page(file) != nil })
		r.report.Estimate.Add(labels.estimate(labels.sections))
	}
	for _, orphan := range r.orphans(ctx) {
		r.report.Pruned = append(r.report.Pruned, orphan.output)
	}
	if r.Budget > 0 && r.report.Estimate.Tokens() > r.Budget {
		r.report.Notes = append(r.report.Notes, fmt.Sprintf("The estimate is over the budget of %d tokens, so it would take more than one run.", r.Budget))
	}
}
