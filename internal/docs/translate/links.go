package translate

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/mdx"
	"github.com/hookcanary/hookcanary/internal/docs/prose"
	"github.com/hookcanary/hookcanary/internal/docs/site"
)

func escapePath(file string) string { return (&url.URL{Path: file}).EscapedPath() }

// suffix is the query and fragment of a target, as they are written.
func suffix(written string) string {
	if n := strings.IndexAny(written, "?#"); n >= 0 {
		return written[n:]
	}
	return ""
}

// relative is the path to a file from a folder, both on disk.
func relative(folder, file string) string {
	rel, _ := filepath.Rel(folder, file)
	return escapePath(filepath.ToSlash(rel))
}

// linkTo rewrites the link ref so that it leads to file, and keeps its query and fragment. target is where ref leads
// now.
func linkTo(file string, doc *mdx.Document, ref mdx.Ref, target site.Target) string {
	route, written := site.Route(file), site.Split(ref.Target)
	if path.Base(site.Route(written.Path)) != "index" {
		route = strings.TrimSuffix("/"+route, "/index")
	}
	rest := suffix(doc.At(ref.Span))
	if written.Fragment != target.Fragment {
		rest = written.Query + "#" + url.PathEscape(mdx.Fragment(target.Fragment))
	}
	return escapePath("/"+strings.TrimPrefix(route, "/")) + rest
}

// localise points a page's links at their translations, and keeps its other targets right from the new folder.
func (r *run) localise(doc *mdx.Document, j task) []prose.Edit {
	var edits []prose.Edit
	for _, ref := range doc.Refs() {
		written := site.Split(ref.Target).Path
		if site.IsExternal(ref.Target) || written == "" {
			continue
		}
		var text string
		switch target, found := r.tree.Resolve(j.Source, ref.Target, ref.Use); {
		case ref.Use == mdx.Import && !strings.HasPrefix(written, "."):
		case ref.Use == mdx.Import:
			rel, _ := filepath.Rel(path.Dir(j.output), path.Join(path.Dir(j.Source), ref.Target))
			if text = filepath.ToSlash(rel); !strings.HasPrefix(text, "../") {
				text = "./" + text
			}
		case target.Page != nil && target.Page.Role == site.Served && target.Page.Lang == "":
			text = linkTo(r.tree.Translation(target.Page.Path, j.Lang), doc, ref, target)
		case strings.HasPrefix(written, "/") || found && target.Path == "":
		case found:
			text = escapePath("/"+target.Path) + suffix(doc.At(ref.Span))
		default:
			text = relative(path.Dir(j.output), path.Join(path.Dir(j.Source), written)) + suffix(doc.At(ref.Span))
		}
		if text != "" {
			edits = append(edits, prose.Edit{Span: ref.Span, Text: text})
		}
	}
	return edits
}

// preferredPage returns the page that a link in a translation should lead to, or nil if it already does. That is the
// translated page if it exists and has the fragment, and otherwise the English one.
func (r *run) preferredPage(page *site.Page, link string, use mdx.Use) (*site.Page, site.Target) {
	if use != mdx.Link || !strings.HasPrefix(link, "/") {
		return nil, site.Target{}
	}
	target, found := r.tree.Resolve(page.Path, link, use)
	now := target.Page
	if !found {
		folder := path.Dir(r.tree.Translation("page", page.Lang))
		for _, english := range []string{"/", "/en/"} {
			rest := suffix(link)
			stripped := strings.Replace(strings.TrimSuffix(link, rest)+"/", "/"+folder+"/", english, 1)
			if target, found = r.tree.Resolve(page.Path, stripped+rest, use); found {
				break
			}
		}
	}
	english := target.Page
	if english != nil && english.Lang == page.Lang {
		english = english.Source
	}
	if english == nil || english.Lang != "" {
		return nil, target
	}
	want := r.tree.Page(r.tree.Translation(english.Path, page.Lang))
	if want == nil || !r.tree.HasAnchor(want, target.Fragment) && r.tree.HasAnchor(english, target.Fragment) {
		want = english
	}
	if want == now {
		return nil, target
	}
	return want, target
}

// relink updates the links of a translated page, once it is known which other translations exist.
func (r *run) relink(page *site.Page) error {
	due := false
	for _, ref := range page.Refs {
		want, _ := r.preferredPage(page, ref.Target, ref.Use)
		due = due || want != nil
	}
	if !due {
		return nil
	}
	return r.editOutput(cache.Key{Source: page.Source.Path, Lang: page.Lang}, page.Path, func(text string) string {
		doc, err := mdx.Scan(text, mdx.MDX)
		if err != nil {
			return text
		}
		var edits []prose.Edit
		for _, ref := range doc.Refs() {
			if want, target := r.preferredPage(page, ref.Target, ref.Use); want != nil {
				edits = append(edits, prose.Edit{Span: ref.Span, Text: linkTo(want.Path, doc, ref, target)})
			}
		}
		return prose.Apply(text, edits)
	})
}

// editOutput applies change to a translated file, unless a person or another tool has edited the file since it was
// written.
func (r *run) editOutput(key cache.Key, output string, change func(string) string) error {
	entry, _ := r.cache.Get(key)
	text, err := mdx.Read(r.tree.Abs(output))
	if err != nil || cache.Hash(text) != entry.OutputHash {
		return nil
	}
	changed := change(text)
	if changed == text {
		return nil
	}
	r.report.Relinked = append(r.report.Relinked, output)
	return r.publish(key, entry, output, changed)
}
