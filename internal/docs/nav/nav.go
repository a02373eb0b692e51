// Package nav gives each language its own copy of the English navigation in docs.json.
package nav

import (
	"slices"

	"github.com/hookcanary/hookcanary/internal/docs/docsjson"
	"github.com/hookcanary/hookcanary/internal/docs/site"
)

// labelKeys hold what a reader sees of a container. The names of products and versions stay as they are.
var labelKeys = []string{"group", "tab", "anchor", "dropdown", "item", "description"}

// Label is a text of the English navigation.
type Label struct {
	English string
	// Existing is what the language's navigation now calls the container with the same pages, if it has one.
	Existing string
}

// Copy says how to make one language's navigation.
type Copy struct {
	site.Language
	// Exists reports whether a translation is on disk.
	Exists func(path string) bool
	// Label translates a label.
	Label func(Label) string
}

// Update returns the new text of each config file that must change, by name.
func Update(tree *site.Site, copies []Copy) map[string]string {
	var edits docsjson.Edits
	navigation := tree.Config.Get("navigation")
	if !navigation.Is(docsjson.Object) {
		return nil
	}
	lists := findLanguageLists(navigation)
	for _, languages := range lists {
		source := site.SourceLanguage(languages)
		var added []*docsjson.Node
		for _, c := range copies {
			i := slices.IndexFunc(languages.Children, func(entry *docsjson.Node) bool {
				return site.LanguageCode(entry.Get("language").Text()) == c.Code
			})
			if i < 0 {
				if entry := newCopier(tree, c, nil).entry(source); entry != nil {
					added = append(added, entry)
				}
				continue
			}
			old := languages.Children[i]
			if old == source || old.Get("href") != nil {
				continue
			}
			if entry := newCopier(tree, c, old).entry(source); entry == nil {
				edits.Remove(languages, i, slices.Index(languages.Children, source))
			} else if !docsjson.Equal(entry, old) {
				edits.Replace(old, entry)
			}
		}
		edits.Append(languages, added)
	}
	if len(lists) == 0 {
		addLanguageList(tree, copies, &edits)
	}
	return edits.Files()
}

// findLanguageLists finds the languages arrays of a navigation. There is one, or one for each product or version.
func findLanguageLists(n *docsjson.Node) []*docsjson.Node {
	if n.Key == "languages" && len(n.Children) > 0 {
		return []*docsjson.Node{n}
	}
	var found []*docsjson.Node
	for _, child := range n.Children {
		if n.Kind == docsjson.Array || isContainer(child) {
			found = append(found, findLanguageLists(child)...)
		}
	}
	return found
}

func isContainer(member *docsjson.Node) bool {
	return member.Kind == docsjson.Array && slices.Contains(site.Containers, member.Key)
}

func text(key, value string) *docsjson.Node {
	return &docsjson.Node{Kind: docsjson.String, Key: key, Value: value}
}

// addLanguageList gives a navigation its first languages array. The existing content becomes the English entry.
func addLanguageList(tree *site.Site, copies []Copy, edits *docsjson.Edits) {
	old := tree.Config.Get("navigation")
	english := &docsjson.Node{Kind: docsjson.Object, Children: []*docsjson.Node{text("language", "en")}}
	languages := &docsjson.Node{Kind: docsjson.Array, Key: "languages", Children: []*docsjson.Node{english}}
	navigation := &docsjson.Node{Kind: docsjson.Object}
	for _, member := range old.Children {
		switch {
		case member.Key == "languages":
		case !isContainer(member):
			navigation.Children = append(navigation.Children, member)
		default:
			if english.Children = append(english.Children, member); len(english.Children) == 2 {
				navigation.Children = append(navigation.Children, languages)
			}
		}
	}
	for _, c := range copies {
		if entry := newCopier(tree, c, nil).entry(english); entry != nil {
			languages.Children = append(languages.Children, entry)
		}
	}
	if len(languages.Children) > 1 {
		edits.Replace(old, navigation)
	}
}
