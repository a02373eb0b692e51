package site

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/docsjson"
	"github.com/hookcanary/hookcanary/internal/docs/mdx"
)

// Containers are the keys under which the navigation nests.
var Containers = []string{"products", "versions", "languages", "tabs", "dropdowns", "anchors", "menu", "groups", "pages"}

// Entry is a page, an endpoint or an API's description that the navigation names.
type Entry struct {
	Ref
	// Lang is the language that it is listed under, or empty for English.
	Lang string
}

// scope is what an entry of the navigation inherits from the containers around it.
type scope struct {
	lang      string
	directory string
}

// Route is a page's path as the navigation and links spell it: no leading slash and no extension.
func Route(name string) string {
	name = strings.TrimPrefix(path.Clean("/"+strings.TrimSpace(name)), "/")
	return strings.TrimSuffix(strings.TrimSuffix(name, ".mdx"), ".md")
}

// SourceLanguage returns the member of a languages array that is translated from: English, or else the default, or else
// the first.
func SourceLanguage(languages *docsjson.Node) *docsjson.Node {
	var source *docsjson.Node
	for _, entry := range languages.Items() {
		if LanguageCode(entry.Get("language").Text()) == "en" {
			return entry
		}
		if source == nil || entry.Get("default").Text() == "true" {
			source = entry
		}
	}
	return source
}

func configRef(n *docsjson.Node, use mdx.Use) Ref { return Ref{n.File.Name, n.Line(), use, n.Value} }

func (s *Site) readConfig() {
	root := scope{directory: "api-reference"}
	s.redirects = readRedirects(s.Config.Get("redirects"))
	if canonical, err := url.Parse(s.Config.Get("seo").Get("metatags").Get("canonical").Text()); err == nil {
		s.basePath = strings.TrimSuffix(canonical.Path, "/")
	}
	s.container(s.Config.Get("navigation"), root)
	s.descriptions(s.Config, root)
	s.descriptions(s.Config.Get("api"), root)
	// In mint.json a tab or an anchor is a prefix, under which an API's pages are generated.
	for _, section := range slices.Concat(s.Config.Get("tabs").Items(), s.Config.Get("anchors").Items()) {
		s.descriptions(section, scope{directory: cmp.Or(section.Get("url").Text(), root.directory)})
	}
	for _, setting := range s.Config.Items() {
		setting.Walk(func(n *docsjson.Node) {
			switch legacyLink := n.Key == "url" && strings.HasPrefix(setting.Key, "topbar"); {
			case !n.Is(docsjson.String) || IsExternal(n.Value) || setting.Key == "redirects":
			case n.Key == "href" || legacyLink:
				s.Refs = append(s.Refs, configRef(n, mdx.Link))
			case mdx.IsMedia(n.Value) && (strings.HasPrefix(n.Value, "/") || setting.Key == "logo" || setting.Key == "favicon"):
				s.Refs = append(s.Refs, configRef(n, mdx.Asset))
			}
		})
	}
}

func (s *Site) container(n *docsjson.Node, in scope) {
	switch {
	case n.Is(docsjson.String):
		if !IsExternal(n.Value) {
			s.Entries = append(s.Entries, Entry{configRef(n, mdx.Link), in.lang})
		}
	case n.Is(docsjson.Array):
		source := SourceLanguage(n)
		for _, item := range n.Children {
			inner := in
			if n.Key == "languages" && item != source {
				inner.lang = LanguageCode(item.Get("language").Text())
			}
			s.container(item, inner)
		}
	case n.Is(docsjson.Object):
		s.descriptions(n, in)
		s.apis.mounts = s.apis.mounts || n.Get("sourceRef") != nil
		for _, member := range n.Children {
			if member.Key == "root" || member.Key == "global" || slices.Contains(Containers, member.Key) {
				s.container(member, in)
			}
		}
	}
}

// Dangling lists the entries of the navigation that name nothing.
func (s *Site) Dangling() []Ref {
	var refs []Ref
	for _, entry := range s.Entries {
		if s.PageAt(entry.Target) == nil && !s.hasEndpoint(entry.Target) {
			refs = append(refs, entry.Ref)
		}
	}
	for _, description := range s.apis.local {
		if !s.files[description.file] {
			refs = append(refs, description.Ref)
		}
	}
	return refs
}
