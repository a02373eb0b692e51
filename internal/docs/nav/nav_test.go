package nav

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookcanary/hookcanary/internal/docs/site"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
)

// update writes files into dir, updates the German navigation on disk, and returns the files that changed.
func update(t *testing.T, dir string, files map[string]string) map[string]string {
	tree, err := site.Load(t.Context(), gittest.Write(t, dir, files))
	require.NoError(t, err)
	german, _ := site.FindLanguage("de")
	changed := Update(tree, []Copy{{
		Language: german,
		Exists:   func(path string) bool { return tree.Page(path) != nil },
		Label:    func(label Label) string { return strings.ToUpper(label.English) },
	}})
	gittest.Write(t, dir, changed)
	return changed
}

func TestCopyHasOnlyThePagesThatExist(t *testing.T) {
	const groups = `[{"group": "One", "icon": "cog", "pages": ["a", "b", "GET /users"]}, {"group": "Two", "pages": ["b"]}]`
	changed := update(t, t.TempDir(), map[string]string{
		"docs.json": `{"name":   "kept as written", "navigation": {"groups": ` + groups + `, "global": {}}}`, "a.mdx": "x", "b.mdx": "x", "de/a.mdx": "x",
	})
	assert.JSONEq(t, `{"name": "kept as written", "navigation": {"global": {}, "languages": [{"language": "en", "groups": `+groups+`},
		{"language": "de", "groups": [{"group": "ONE", "icon": "cog", "pages": ["de/a", "GET /users"]}]}]}}`, changed["docs.json"])
	assert.Contains(t, changed["docs.json"], `{"name":   "kept as written", `)
}

func TestCopyKeepsItsOwnPagesAndKeysInItsOwnFile(t *testing.T) {
	dir := t.TempDir()
	changed := update(t, dir, map[string]string{
		"docs.json": `{"navigation": {"languages": [{"language": "en", "pages": ["a", "b"]}, {"$ref": "de.json"}]}}`,
		"de.json":   `{"language": "de", "pages": ["de/a", "de/impressum"], "banner": {"content": "Hallo"}}`,
		"a.mdx":     "x", "b.mdx": "x", "de/a.mdx": "x", "de/b.mdx": "x", "de/impressum.mdx": "x",
	})
	require.Len(t, changed, 1)
	assert.JSONEq(t, `{"language": "de", "pages": ["de/a", "de/impressum", "de/b"], "banner": {"content": "Hallo"}}`, changed["de.json"])

	changed = update(t, dir, map[string]string{"de/a.mdx": gittest.Gone, "de/b.mdx": gittest.Gone, "de/impressum.mdx": gittest.Gone})
	assert.JSONEq(t, `{"navigation": {"languages": [{"language": "en", "pages": ["a", "b"]}]}}`, changed["docs.json"])
}

func TestAnyNavigationIsMirroredInOrderAndThenLeftAlone(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "7"))
	}
	rapid.Check(t, func(r *rapid.T) {
		files := map[string]string{}
		var english, german []string
		var list func(depth int) string
		list = func(depth int) string {
			var items []string
			for range rapid.IntRange(1, 3).Draw(r, "items") {
				if depth < 2 && rapid.Bool().Draw(r, "group") {
					items = append(items, `{"group": "Group", "pages": `+list(depth+1)+`}`)
					continue
				}
				page := fmt.Sprint("p", len(english))
				english, items, files[page+".mdx"] = append(english, page), append(items, `"`+page+`"`), "x"
				if rapid.Bool().Draw(r, "translated") {
					german, files["de/"+page+".mdx"] = append(german, "de/"+page), "x"
				}
			}
			return "[" + strings.Join(items, ",\n\t") + "]"
		}
		form := rapid.SampledFrom([]string{
			`{"pages": LIST}`, `{"tabs": [{"tab": "Tab", "pages": LIST}]}`, `{"versions": [{"version": "1", "languages": [{"language": "en", "pages": LIST}]}]}`,
		}).Draw(r, "form")
		files["docs.json"] = `{"navigation": ` + strings.Replace(form, "LIST", list(0), 1) + `}`
		dir := t.TempDir()
		update(t, dir, files)
		tree, err := site.Load(t.Context(), dir)
		require.NoError(r, err)
		var listed []string
		for _, entry := range tree.Entries {
			listed = append(listed, entry.Target)
		}
		require.Equal(r, slices.Concat(english, german), listed)
		require.Empty(r, update(t, dir, nil))
	})
}
