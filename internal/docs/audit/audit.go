// Package audit finds broken links, stale translations, old pages and other faults in a whole Mintlify site. The build
// of one pull request does not show these.
package audit

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/mdx"
	"github.com/hookcanary/hookcanary/internal/docs/site"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo"
)

// Options says what to audit.
type Options struct {
	Dir        string
	MaxAgeDays int
	Now        time.Time
	// Cache is the path of the translation cache. If it is empty, the cache in the repository is used.
	Cache string
	// Languages is the codes that every page should have. By default they are those that the tree or the cache has.
	Languages []string
}

// Run audits a tree.
func Run(ctx context.Context, options Options) (*Report, error) {
	tree, err := site.Load(ctx, options.Dir)
	if err != nil {
		return nil, err
	}
	english := tree.English()
	a := auditor{tree, newReport(len(english), options.MaxAgeDays)}
	var paths []string
	for _, page := range english {
		paths = append(paths, page.Path)
	}
	history, err := gitrepo.ReadHistory(ctx, tree.Dir, paths)
	if errors.Is(err, gitrepo.ErrNoHistory) {
		a.AgeUnknown = err.Error()
	} else if err != nil {
		return nil, err
	}
	a.ages(english, history, options.Now)
	for _, key := range tree.Config.DuplicateKeys() {
		a.DuplicateKeys = append(a.DuplicateKeys, Problem{key.File, key.Line, key.String()})
	}
	a.navigation()
	for _, ref := range tree.Refs {
		a.check(ref, nil)
	}
	for _, page := range tree.Pages {
		a.page(page)
	}
	a.Unchecked = slices.Compact(slices.Sorted(slices.Values(tree.Unchecked())))
	return a.Report, a.translations(english, history, options)
}

type auditor struct {
	tree *site.Site
	*Report
}

func (a auditor) ages(english []*site.Page, history gitrepo.History, now time.Time) {
	for _, page := range english {
		change, dated := history.Changed[page.Path]
		if days := int(now.Sub(change.Time).Hours() / 24); dated && history.Tracked[page.Path] && days > a.MaxAgeDays {
			a.Aged = append(a.Aged, Aged{page.Path, change.Time, days})
		}
	}
	slices.SortStableFunc(a.Aged, func(x, y Aged) int { return x.LastChanged.Compare(y.LastChanged) })
}

func (a auditor) navigation() {
	for _, ref := range a.tree.Dangling() {
		a.NavDanglingAt = append(a.NavDanglingAt, finding(ref))
		a.NavDangling = append(a.NavDangling, ref.Target)
	}
	slices.Sort(a.NavDangling)
	a.NavDangling = slices.Compact(a.NavDangling)
	linked := map[*site.Page]bool{}
	for _, ref := range a.tree.Refs {
		if target, ok := a.tree.Resolve(ref.File, ref.Target, ref.Use); ok {
			linked[target.Page] = true
		}
	}
	for _, page := range a.tree.Pages {
		// A translation is out of the nav for the same reason as its source, which is reported once.
		if page.Role == site.Served && !page.InNav && !page.Hidden && !linked[page] && (page.Source == nil || page.Source.InNav) {
			a.NavOrphans = append(a.NavOrphans, page.Path)
		}
	}
}

func finding(ref site.Ref) Finding { return Finding{ref.File, ref.Line, ref.Target} }

func (a auditor) page(page *site.Page) {
	switch {
	case page.Problem != "":
		a.BadFrontmatter = append(a.BadFrontmatter, Problem{page.Path, page.ProblemLine, page.Problem})
	case page.Source != nil && page.Source.HasFrontmatter && !page.HasFrontmatter:
		a.BadFrontmatter = append(a.BadFrontmatter, Problem{page.Path, 1, "the frontmatter of " + page.Source.Path + " is missing here"})
	}
	for _, ref := range page.Refs {
		a.check(ref, page)
	}
}

// check records a link, image or import whose target or fragment does not exist. page is nil if ref is in the config.
func (a auditor) check(ref site.Ref, page *site.Page) {
	var found, anchored bool
	switch {
	case ref.Use == mdx.Import:
		_, found = a.tree.Imported(ref.File, ref.Target)
		anchored = true
	case page != nil && page.Role == site.Readme:
		found, anchored = a.checkReadmeRef(ref, page)
	default:
		// A snippet's relative links are read from wherever it is shown.
		hosts := []string{ref.File}
		if page != nil && page.Role == site.Snippet && !strings.HasPrefix(ref.Target, "/") {
			if len(page.Importers) == 0 {
				return
			}
			for _, importer := range page.Importers {
				hosts = append(hosts, importer.Path)
			}
		}
		for _, host := range hosts {
			target, ok := a.tree.Resolve(host, ref.Target, ref.Use)
			found = found || ok
			if anchored = ok && (target.Page == nil || a.tree.HasAnchor(target.Page, target.Fragment)); anchored {
				break
			}
		}
	}
	switch {
	case !found && ref.Use == mdx.Link:
		a.BrokenLinks = append(a.BrokenLinks, finding(ref))
	case !found:
		a.BrokenAssets = append(a.BrokenAssets, finding(ref))
	case !anchored:
		a.BrokenAnchors = append(a.BrokenAnchors, finding(ref))
	}
}

// checkReadmeRef checks a target in a translated README. GitHub shows that file, so its targets are paths in the
// repository.
func (a auditor) checkReadmeRef(ref site.Ref, page *site.Page) (found, anchored bool) {
	target := site.Split(ref.Target)
	if target.Path == "" {
		return true, a.tree.HasAnchor(page, target.Fragment)
	}
	file := a.tree.Abs(path.Join(path.Dir(ref.File), target.Path))
	if strings.HasPrefix(target.Path, "/") {
		file = a.tree.Root + target.Path
	}
	// A link that leads above the repository, such as ../../issues, is to a page of GitHub itself.
	_, err := os.Lstat(file)
	return err == nil || ref.Use == mdx.Link && !strings.HasPrefix(file, a.tree.Root), true
}

func (a auditor) translations(english []*site.Page, history gitrepo.History, options Options) error {
	own := cache.Locate(a.tree.Root, a.tree.Dir)
	entries, err := cache.Read(cmp.Or(options.Cache, own))
	if err != nil {
		return err
	}
	if options.Cache != "" {
		if inTree, err := cache.Read(own); err == nil {
			entries.MergeNewer(inTree)
		}
	}
	codes := options.Languages
	if len(codes) == 0 {
		codes = a.tree.Languages()
		for _, key := range entries.Keys() {
			if !slices.Contains(codes, key.Lang) {
				codes = append(codes, key.Lang)
			}
		}
	}
	for _, code := range codes {
		a.Drift = append(a.Drift, Drift{code, []string{}, []string{}, []string{}})
	}
	for _, page := range english {
		var source cache.Source
		for i, code := range codes {
			key, output := cache.Key{Source: page.Path, Lang: code}, a.tree.Translation(page.Path, code)
			if _, known := entries.Get(key); !known {
				a.Drift[i].add(page.Path, a.stateByHistory(page.Path, output, history))
				continue
			}
			if source.Hash == "" {
				// A page that cannot be read is reported as that, and its translations count as stale.
				source, _ = cache.ReadSource(a.tree.Abs(page.Path))
			}
			a.Drift[i].add(page.Path, entries.State(key, source, a.tree.Abs(output)))
		}
	}
	return nil
}

// stateByHistory compares the last commits of a source and its translation. It serves translations that the cache does
// not know, such as those that another tool made.
func (a auditor) stateByHistory(source, output string, history gitrepo.History) cache.State {
	if a.tree.Page(output) == nil {
		return cache.Untranslated
	}
	written, dated := history.Changed[source]
	// History is read back only to the oldest English page, so a tracked translation with no date is older than its
	// source.
	translated, reached := history.Changed[output]
	if dated && history.Tracked[output] && (!reached || translated.Order > written.Order) {
		return cache.Stale
	}
	return cache.Fresh
}
