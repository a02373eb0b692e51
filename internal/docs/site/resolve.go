package site

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/mdx"
)

const maxRedirects = 20

// builtinRoutes are the paths that Mintlify serves for every site.
var builtinRoutes = []string{"llms.txt", "llms-full.txt", "sitemap.xml", "robots.txt", "skill.md", "mcp", "authed/mcp", "login", "logout"}

// Target is where a link leads.
type Target struct {
	// Page is nil for a file, a folder, a generated page or another site.
	Page *Page
	// Path is relative to the docs folder. It is empty for another site.
	Path string
	// Query has its question mark, and Fragment has no hash sign. Both are as they were written.
	Query, Fragment string
}

// IsExternal reports whether a target is on another site, or is no address at all.
func IsExternal(target string) bool {
	n := strings.IndexAny(target, ":/?#")
	return strings.HasPrefix(target, "//") || n > 0 && target[n] == ':'
}

// Split takes a link apart. Its Path is decoded, and is otherwise as it was written.
func Split(link string) Target {
	var t Target
	link, t.Fragment, _ = strings.Cut(link, "#")
	if n := strings.IndexByte(link, '?'); n >= 0 {
		link, t.Query = link[:n], link[n:]
	}
	t.Path = link
	if decoded, err := url.PathUnescape(link); err == nil {
		t.Path = decoded
	}
	return t
}

// PageAt is the page that is served at a route, such as guide/index.mdx for /guide, or nil.
func (s *Site) PageAt(name string) *Page {
	route := Route(name)
	for _, ending := range []string{".mdx", ".md", "/index.mdx", "/index.md"} {
		if page := s.pages[strings.TrimPrefix(route+ending, "/")]; page != nil {
			return page
		}
	}
	return nil
}

// Resolve follows a link or an asset's address in the file from.
func (s *Site) Resolve(from, link string, use mdx.Use) (Target, bool) {
	t := Split(link)
	switch written := t.Path; {
	case IsExternal(link) || strings.Contains(link, "{{") || strings.Contains(link, "${"):
		return Target{}, true
	case written == "":
		t.Page, t.Path = s.pages[from], from
		return t, true
	case strings.HasPrefix(written, "/"):
		found, ok := s.follow(t, use)
		if rest, mounted := strings.CutPrefix(written, s.basePath+"/"); !ok && mounted && s.basePath != "" {
			t.Path = rest
			return s.follow(t, use)
		}
		return found, ok
	default:
		if t.Path = path.Join(path.Dir(from), written); !filepath.IsLocal(t.Path) {
			return t, false
		}
		found, ok := s.follow(t, use)
		if !ok && !strings.HasPrefix(written, ".") {
			// A browser reads a bare name from the page's folder, and mint reads it from the root.
			t.Path = written
			return s.follow(t, use)
		}
		return found, ok
	}
}

func (s *Site) follow(t Target, use mdx.Use) (Target, bool) {
	for range maxRedirects {
		t.Path = strings.TrimPrefix(path.Clean("/"+t.Path), "/")
		if use == mdx.Link {
			if page := s.PageAt(t.Path); page != nil && page.Role != Snippet {
				t.Page = page
				return t, true
			}
		}
		if s.files[t.Path] && s.pages[t.Path] == nil || s.existsUnscanned(t.Path) {
			return t, true
		}
		destination, ok := s.redirects.follow("/" + t.Path)
		if !ok {
			return t, use == mdx.Link && s.isRoute(t.Path) || use == mdx.Asset && s.isEmbed(t.Path)
		}
		if IsExternal(destination) {
			return Target{}, true
		}
		next := Split(destination)
		if t.Path = next.Path; next.Fragment != "" {
			t.Fragment = next.Fragment
		}
	}
	return t, false
}

// isRoute reports whether Mintlify answers for a path that has no file. A folder leads to its first page.
func (s *Site) isRoute(route string) bool {
	if feed, ok := strings.CutSuffix(route, "/rss.xml"); ok {
		return s.PageAt(feed) != nil
	}
	return route == "" || slices.Contains(builtinRoutes, route) || strings.HasPrefix(route, ".well-known/") ||
		s.generated(Route(route)) || s.folders[route]
}

// isEmbed reports whether a source, such as a frame's, is one of the site's pages.
func (s *Site) isEmbed(route string) bool {
	return path.Ext(route) == "" && route != "" && s.PageAt(route) != nil
}

func (s *Site) existsUnscanned(rel string) bool {
	if !slices.ContainsFunc(s.unscanned, func(folder string) bool { return strings.HasPrefix(rel, folder) }) {
		return false
	}
	return slices.ContainsFunc([]string{"", ".mdx", ".md"}, func(extension string) bool {
		_, err := os.Stat(s.Abs(rel + extension))
		return err == nil
	})
}

// Imported resolves an import in the file from. An import of a package, such as "react", counts as found, with no file.
func (s *Site) Imported(from, name string) (file string, found bool) {
	var bases []string
	switch {
	case strings.HasPrefix(name, "."):
		bases = []string{path.Join(path.Dir(from), name)}
	case strings.HasPrefix(name, "/"):
		bases = []string{path.Clean(name)[1:], path.Join("snippets", name)}
	case isMarkdown(name):
		bases = []string{path.Join("snippets", name), path.Join("_snippets", name), path.Clean(name)}
	default:
		return "", true
	}
	for _, base := range bases {
		for _, extension := range []string{"", ".mdx", ".md", ".jsx", ".js", ".tsx"} {
			if s.files[base+extension] {
				return base + extension, true
			}
		}
	}
	return "", s.existsUnscanned(bases[0])
}

// HasAnchor reports whether a page has the id that a fragment names. It reports true where that cannot be known, as on a
// generated page.
func (s *Site) HasAnchor(page *Page, fragment string) bool {
	fragment, _, _ = strings.Cut(fragment, ":~:")
	if fragment == "" || fragment == "top" || page.Endpoint || strings.HasPrefix(fragment, "user-content-fn") {
		return true
	}
	return s.hasID(page.Path, mdx.Fragment(fragment), map[string]bool{})
}

// hasID reports whether a file, or one that it imports, has an id.
func (s *Site) hasID(file, id string, seen map[string]bool) bool {
	if file == "" || seen[file] {
		return false
	}
	seen[file] = true
	page := s.pages[file]
	if page == nil {
		page = &Page{Path: file} // a component's script
	}
	if page.anchors == nil {
		// A page that cannot be read is reported as that, and its fragments are not.
		doc, err := s.Scan(page)
		if err != nil {
			return true
		}
		page.anchors = anchorSet(doc)
	}
	return page.anchors[id] || slices.ContainsFunc(page.imports, func(file string) bool { return s.hasID(file, id, seen) })
}

func anchorSet(doc *mdx.Document) map[string]bool {
	ids := map[string]bool{}
	for _, anchor := range doc.Anchors() {
		ids[strings.Clone(anchor.ID)] = true
	}
	return ids
}
