package translate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/docsjson"
	"github.com/hookcanary/hookcanary/internal/docs/gateway"
	"github.com/hookcanary/hookcanary/internal/docs/nav"
	"github.com/hookcanary/hookcanary/internal/docs/prose"
	"github.com/hookcanary/hookcanary/internal/docs/site"
)

// labelSource is the source name under which the cache keeps the navigation's labels.
const labelSource = "docs.json"

// labels translates the labels of one language's navigation.
type labels struct {
	*sectionTranslator
	sections []prose.Section
	// existing holds the labels that the navigation already has, by their English.
	existing map[string]string
}

// labels works out which labels must be translated. A label that the language's navigation already has is kept, since a
// person may have chosen it. It is replaced if the cache knows it as the translation of a different English label.
func (r *run) labels(language site.Language, exists func(string) bool) *labels {
	l := &labels{sectionTranslator: r.sectionTranslator(cache.Key{Source: labelSource, Lang: language.Code}, language, !r.Force.IsZero()), existing: map[string]string{}}
	firstTime, taken := len(l.known) == 0, map[string]bool{}
	for _, lines := range l.known {
		taken[strings.Join(lines, "")] = true
	}
	nav.Update(r.tree, []nav.Copy{{Language: language, Exists: exists, Label: func(label nav.Label) string {
		section, hasWords := prose.Label(label.English)
		switch _, known := l.known[section.Hash]; {
		case !hasWords:
		case label.Existing != "" && r.Force.IsZero() && (firstTime || known && !taken[label.Existing] && label.Existing != label.English):
			l.existing[label.English] = label.Existing
			if line := []string{label.Existing}; section.Check(line) == nil {
				l.known[section.Hash] = line
			}
		default:
			l.sections = append(l.sections, section)
		}
		return label.English
	}}})
	return l
}

func (l *labels) translate(label nav.Label) string {
	if l.existing[label.English] != "" {
		return l.existing[label.English]
	}
	if section, hasWords := prose.Label(label.English); hasWords && l.run.check(section, l.known[section.Hash]) == nil {
		return section.Segments[0].Fill(l.known[section.Hash][0])
	}
	return label.English
}

func (r *run) navigation(ctx context.Context) error {
	if docsjson.Name(r.tree.Dir) != labelSource {
		r.report.Notes = append(r.report.Notes, "mint.json has no languages, so the navigation was left alone; 'mint upgrade' makes a docs.json.")
		return nil
	}
	exists := func(file string) bool { return r.tree.Page(file) != nil }
	var copies []nav.Copy
	for _, language := range r.Languages {
		l := r.labels(language, exists)
		copies = append(copies, nav.Copy{Language: language, Exists: exists, Label: l.translate})
		if len(l.existing) > 0 && !maps.EqualFunc(l.known, r.cache.Sections(l.key), slices.Equal) {
			if err := r.cache.SaveSections(l.key, l.known); err != nil {
				return err
			}
		}
		if r.report.Stopped != "" {
			continue
		}
		// A label that fails stays in English, and does not keep the pages out of the navigation.
		switch err := l.complete(ctx, l.sections); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, gateway.ErrStop):
			r.report.stop(err)
		case err != nil:
			r.fail(l.key, err)
		}
	}
	files := nav.Update(r.tree, copies)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := r.write(name, files[name]); err != nil {
			return err
		}
		r.report.Nav = append(r.report.Nav, name)
	}
	return nil
}
