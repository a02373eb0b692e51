package audit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// Each navigation lists the page a and the absent gone, and leaves out b.
func TestEveryFormOfNavigation(t *testing.T) {
	const pages, groups = `"pages": ["a", "gone"]`, `"groups": [{"group": "G", "pages": ["a", "gone"]}]`
	docs := func(navigation string) files { return files{"docs.json": `{"navigation": {` + navigation + `}}`} }
	for name, config := range map[string]files{
		"pages":      docs(pages),
		"spellings":  docs(`"pages": ["/a.mdx", "gone", "https://example.com"]`),
		"nested":     docs(`"pages": [{"group": "G", "pages": [{"group": "H", ` + pages + `}]}]`),
		"root":       docs(`"groups": [{"group": "G", "root": "a", "pages": ["gone"]}]`),
		"hidden tab": docs(`"tabs": [{"tab": "T", "hidden": true, ` + groups + `}, {"tab": "Out", "href": "https://example.com"}]`),
		"anchors":    docs(`"anchors": [{"anchor": "A", "dropdowns": [{"dropdown": "D", ` + groups + `}]}]`),
		"menu":       docs(`"products": [{"product": "P", "menu": [{"item": "I", ` + pages + `}]}]`),
		"versions":   docs(`"versions": [{"version": "1", "languages": [{"language": "en", ` + groups + `}]}]`),
		"href":       docs(`"pages": ["gone"], "global": {"anchors": [{"anchor": "A", "href": "/a"}]}`),
		"endpoints": {
			"docs.json":     `{"navigation": {"tabs": [{"tab": "T", "openapi": "api/spec.json", "pages": ["a", "gone", "GET /users", "api/spec.json POST /users"]}]}}`,
			"api/spec.json": `{"paths": {"/users": {"get": {}, "post": {}, "parameters": []}}}`,
		},
		"$ref": {
			"docs.json":    `{"navigation": {"$ref": "./nav/all.json"}}`,
			"nav/all.json": `{"groups": [{"$ref": "one.json", "pages": ["a", "gone"]}]}`,
			"nav/one.json": `{"group": "G", "pages": ["overridden"]}`,
		},
		"from Windows": {"docs.json": "\ufeff{\r\n\"navigation\": {" + pages + "}}\r\n"},
		"mint.json": {"mint.json": `{"tabs": [{"name": "T", "url": "prefix"}], "versions": ["1"],
			"navigation": [{"group": "G", "version": "1", "pages": ["a", {"group": "H", "pages": ["gone"]}]}]}`},
	} {
		report := auditFiles(t, config, files{
			"a.mdx": "x", "b.md": "x", "secret.mdx": "---\nhidden: true\n---\n", "snippets/s.mdx": "x", "README.md": "x", "node_modules/p/x.md": "x",
		})
		assert.Equal(t, []string{"gone"}, report.NavDangling, name)
		assert.Equal(t, []string{"b.md"}, report.NavOrphans, name)
		assert.Equal(t, 3, report.Pages, name)
		assert.Empty(t, broken(report), name)
	}
}

func TestConfigFindingsHaveTheirFileAndLine(t *testing.T) {
	report := auditFiles(t, files{
		"docs.json":    "{\"favicon\": \"/no.svg\",\n\"navbar\": {\"links\": [{\"href\": \"/no\"}]},\n\"navigation\": {\"$ref\": \"nav.json\"}}",
		"nav.json":     "{\"pages\": [\n\"gone\",\n\"DELETE /users\",\n{\"group\": \"G\", \"openapi\": \"no.json\"}]}",
		"openapi.json": `{"paths": {"/users": {"get": {}}}}`,
	})
	assert.Equal(t, []Finding{{"nav.json", 2, "gone"}, {"nav.json", 3, "DELETE /users"}, {"nav.json", 4, "no.json"}}, report.NavDanglingAt)
	assert.Equal(t, []string{"link 2 /no", "asset 1 /no.svg"}, broken(report))
}

func TestBadConfigNamesItsCause(t *testing.T) {
	for want, tree := range map[string]files{
		"no docs.json or mint.json":   {"a.mdx": "x"},
		"docs.json:2: not valid JSON": {"docs.json": "{\"a\": 1,\n}"},
		"expected a JSON object":      {"docs.json": "[]"},
		"makes a cycle":               {"docs.json": `{"navigation": {"$ref": "a.json"}}`, "a.json": `{"$ref": "docs.json"}`},
		"leads out of the docs":       {"docs.json": `{"navigation": {"$ref": "../a.json"}}`},
		`$ref "a.json"`:               {"docs.json": `{"navigation": {"$ref": "a.json"}}`},
		"levels of nesting":           {"docs.json": `{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}"},
	} {
		_, err := Run(t.Context(), Options{Dir: gittest.Write(t, t.TempDir(), tree)})
		require.ErrorContains(t, err, want)
		assert.True(t, usage.Is(err), want)
	}
}
