package nav

import (
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/docsjson"
	"github.com/hookcanary/hookcanary/internal/docs/mdx"
	"github.com/hookcanary/hookcanary/internal/docs/site"
)

// copier makes one language's copy of one English navigation.
type copier struct {
	Copy
	tree *site.Site
	old  *docsjson.Node
	// counterparts holds the groups, tabs and so on of the language's existing navigation, by signature.
	counterparts map[string]*docsjson.Node
	// own holds the pages that only this language has, by the English page that they follow.
	own   map[*site.Page][]*docsjson.Node
	pages int
}

func newCopier(tree *site.Site, c Copy, old *docsjson.Node) *copier {
	k := &copier{Copy: c, tree: tree, old: old, counterparts: map[string]*docsjson.Node{}, own: map[*site.Page][]*docsjson.Node{}}
	old.Walk(func(n *docsjson.Node) {
		if n.Is(docsjson.Object) {
			k.counterparts[k.signature(n)] = n
		}
	})
	var previous *site.Page
	k.eachPage(old, func(n *docsjson.Node, page *site.Page) {
		if page.Source != nil && page.Source.InNav {
			previous = page.Source
		} else if page.Source == nil && page.Lang == c.Code && c.Exists(page.Path) {
			k.own[previous] = append(k.own[previous], text("", n.Value))
		}
	})
	return k
}

func (k *copier) eachPage(container *docsjson.Node, visit func(*docsjson.Node, *site.Page)) {
	container.Walk(func(list *docsjson.Node) {
		for _, n := range list.Items() {
			if list.Key == "pages" && n.Is(docsjson.String) && k.tree.PageAt(n.Value) != nil {
				visit(n, k.tree.PageAt(n.Value))
			}
		}
	})
}

// signature identifies a container by its kind and its English pages, so that it is the same for an English container
// and for its translated copy.
func (k *copier) signature(container *docsjson.Node) string {
	var parts []string
	container.Walk(func(n *docsjson.Node) {
		if n.Key == "href" && site.IsExternal(n.Value) {
			parts = append(parts, n.Value)
		} else if slices.Contains(labelKeys, n.Key) && n.Key != "description" {
			parts = append(parts, n.Key)
		}
	})
	k.eachPage(container, func(_ *docsjson.Node, page *site.Page) {
		if page.Source != nil {
			page = page.Source
		}
		if k.Exists(k.tree.Translation(page.Path, k.Code)) {
			parts = append(parts, page.Path)
		}
	})
	return strings.Join(parts, "\n")
}

// entry builds the language's member of the languages array, or nil if the language has no page. If it has a member
// already, only the containers are replaced; other keys keep their values and order.
func (k *copier) entry(source *docsjson.Node) *docsjson.Node {
	var containers []*docsjson.Node
	for _, member := range source.Children {
		if isContainer(member) {
			if list := k.list(member); len(list.Children) > 0 {
				containers = append(containers, list)
			}
		}
	}
	if k.pages == 0 {
		return nil
	}
	entry := &docsjson.Node{Kind: docsjson.Object}
	if k.old == nil {
		entry.Children = append(entry.Children, text("language", k.Locale))
	}
	for _, member := range k.old.Items() {
		if isContainer(member) {
			entry.Children, containers = append(entry.Children, containers...), nil
		} else {
			entry.Children = append(entry.Children, member)
		}
	}
	entry.Children = append(entry.Children, containers...)
	return entry
}

func (k *copier) list(source *docsjson.Node) *docsjson.Node {
	list := &docsjson.Node{Kind: docsjson.Array, Key: source.Key}
	for _, n := range source.Children {
		switch {
		case n.Is(docsjson.Object):
			if container := k.container(n); container != nil {
				list.Children = append(list.Children, container)
			}
		case site.IsEndpoint(n.Value) || site.IsExternal(n.Value):
			list.Children = append(list.Children, n)
		default:
			page := k.tree.PageAt(n.Value)
			if page == nil {
				continue
			}
			translated, own := k.page(n), k.own[page]
			list.Children = append(list.Children, k.own[nil]...)
			if translated != nil {
				list.Children = append(list.Children, translated)
			}
			list.Children, k.pages = append(list.Children, own...), k.pages+len(own)+len(k.own[nil])
			delete(k.own, page)
			delete(k.own, nil)
		}
	}
	return list
}

// page is the entry for the translation of an English entry, or nil if that is not on disk.
func (k *copier) page(n *docsjson.Node) *docsjson.Node {
	page := k.tree.PageAt(n.Value)
	if page == nil || !k.Exists(k.tree.Translation(page.Path, k.Code)) {
		return nil
	}
	k.pages++
	return text(n.Key, site.Route(k.tree.Translation(page.Path, k.Code)))
}

// container copies one group, tab or the like. It returns nil if none of its content exists in the language.
func (k *copier) container(source *docsjson.Node) *docsjson.Node {
	out := &docsjson.Node{Kind: docsjson.Object}
	hasContent := false
	for _, member := range source.Children {
		switch {
		case isContainer(member):
			member = k.list(member)
			hasContent = hasContent || len(member.Children) > 0
		case member.Key == "root":
			if member = k.page(member); member == nil {
				continue
			}
			hasContent = true
		case member.Key == "href":
			member, hasContent = k.link(member), true
		case slices.Contains([]string{"openapi", "asyncapi", "graphql", "sdk", "sourceRef"}, member.Key):
			hasContent = true
		}
		out.Children = append(out.Children, member)
	}
	if !hasContent {
		return nil
	}
	counterpart := k.counterparts[k.signature(source)]
	for i, member := range out.Children {
		if member.Is(docsjson.String) && slices.Contains(labelKeys, member.Key) {
			out.Children[i] = text(member.Key, k.Label(Label{member.Value, counterpart.Get(member.Key).Text()}))
		}
	}
	return out
}

func (k *copier) link(href *docsjson.Node) *docsjson.Node {
	target, _ := k.tree.Resolve("docs.json", href.Value, mdx.Link)
	if target.Page == nil || target.Fragment != "" || !k.Exists(k.tree.Translation(target.Page.Path, k.Code)) {
		return href
	}
	return text("href", "/"+site.Route(k.tree.Translation(target.Page.Path, k.Code))+target.Query)
}
