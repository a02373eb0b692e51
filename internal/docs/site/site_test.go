package site

import (
	"flag"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookcanary/hookcanary/internal/docs/mdx"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
)

func load(t *testing.T, files map[string]string) *Site {
	s, err := Load(t.Context(), gittest.Write(t, t.TempDir(), files))
	require.NoError(t, err)
	return s
}

func TestResolve(t *testing.T) {
	s := load(t, map[string]string{
		"docs.json": `{"seo": {"metatags": {"canonical": "https://a.example/docs"}}, "redirects": [
			{"source": "/old/:rest*", "destination": "/guide/:rest*"}, {"source": "/one/:name", "destination": "/:name#part"},
			{"source": "/loop", "destination": "/loop"}, {"source": "/intro", "destination": "/guide"}]}`,
		"intro.mdx": "x", "guide/index.mdx": "x", "guide/my page.md": "x", "snippets/s.mdx": "x", "draft.mdx": "x", ".mintignore": "draft.*\r\n",
	})
	for link, want := range map[string]string{
		"/intro": "intro.mdx#", "../intro.mdx?a=1#b": "intro.mdx#b", "intro": "intro.mdx#", "/docs/intro": "intro.mdx#", "#b": "guide/index.mdx#b",
		"./my%20page": "guide/my page.md#", "/old/my%20page#b": "guide/my page.md#b", "/old": "guide/index.mdx#", "/one/intro#b": "intro.mdx#part",
	} {
		target, ok := s.Resolve("guide/index.mdx", link, mdx.Link)
		require.True(t, ok && target.Page != nil, link)
		assert.Equal(t, want, target.Page.Path+"#"+target.Fragment, link)
	}
	for _, link := range []string{"/Intro", "./intro", "../../intro", "/loop", "/one/guide/index", "/snippets/s", "/draft"} {
		_, ok := s.Resolve("guide/index.mdx", link, mdx.Link)
		assert.False(t, ok, link)
	}
}

func TestRolesAndLanguages(t *testing.T) {
	s := load(t, map[string]string{
		"docs.json": `{"navigation": {"languages": [{"language": "en", "pages": ["a", "it/a"]}, {"language": "zh-Hans", "pages": ["cn/a"]}]}}`,
		"a.mdx":     "import P from './part.mdx'", "part.mdx": "## Shared", "it/a.mdx": "x", "cn/a.mdx": "x", "de/a.mdx": "x", "i18n/README.de.md": "x",
	})
	assert.Equal(t, []*Page{s.Page("a.mdx"), s.Page("it/a.mdx")}, s.English(), "the English navigation lists it/a, so that is not Italian")
	assert.Equal(t, []string{"de", "zh"}, s.Languages())
	assert.Same(t, s.Page("a.mdx"), s.Page("cn/a.mdx").Source)
	assert.Equal(t, "cn/new.mdx", s.Translation("new.mdx", "zh"))
	assert.Equal(t, "v2/ja/new.mdx", s.Translation("v2/en/new.mdx", "ja"))
	assert.Equal(t, Snippet, s.Page("part.mdx").Role)
	assert.Equal(t, Readme, s.Page("i18n/README.de.md").Role)
	assert.True(t, s.HasAnchor(s.Page("a.mdx"), "shared"))
	assert.False(t, s.HasAnchor(s.Page("a.mdx"), "absent"))
}

func TestOpenAPIGivesTheSameRoutesAsJSONAndAsYAML(t *testing.T) {
	for name, text := range map[string]string{
		"api.json": `{"paths": {"/users/{id}": {"parameters": [], "get": {"summary": "Get a user", "tags": ["Admin"]}, "put": {"tags": ["Admin"]}, "post": {"x-mint": {"href": "/own"}}}}}`,
		"api.yaml": "\ufeff%YAML 1.2\r\n---\r\nx-tags: &tags [Admin]\r\npaths:\r\n  /users/{id}:\r\n    parameters: []\r\n    get:\r\n      summary: Get a user\r\n      tags: *tags\r\n" +
			"      responses: {200: {}}\r\n    put: {tags: *tags}\r\n    post: {x-mint: {href: /own}}\r\n",
	} {
		s := load(t, map[string]string{"docs.json": `{"navigation": {"openapi": "` + name + `", "pages": ["GET /users/{id}", "DELETE /users/{id}"]}}`, name: text})
		for link, want := range map[string]bool{"/api-reference/admin/get-a-user": true, "/api-reference/admin/put-users": true, "/own": true, "/api-reference/other": false} {
			_, ok := s.Resolve("docs.json", link, mdx.Link)
			assert.Equal(t, want, ok, "%s in %s", link, name)
		}
		assert.Equal(t, []Ref{{"docs.json", 1, mdx.Link, "DELETE /users/{id}"}}, s.Dangling(), name)
		assert.Empty(t, s.Unchecked(), name)
	}
}

func TestEverySpellingOfALinkLeadsToItsPageAndNoOtherDoes(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "7"))
	}
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "B", "v1.2", "my page", "語"}), 1, 3)
	pagePath := rapid.Map(names, func(names []string) string { return strings.Join(names, "/") + ".mdx" })
	rapid.Check(t, func(r *rapid.T) {
		pages := rapid.SliceOfN(pagePath, 1, 5).Draw(r, "pages")
		files := map[string]string{"docs.json": "{}"}
		for _, page := range pages {
			files[page] = "x"
		}
		s, from, to := load(t, files), pages[0], pages[len(pages)-1]
		relative, err := filepath.Rel(path.Dir(from), to)
		require.NoError(r, err)
		for _, link := range []string{"/" + to, "/" + Route(to), "/" + Route(to) + "/", "./" + relative, "/" + strings.ReplaceAll(Route(to), " ", "%20") + "?a#b"} {
			target, ok := s.Resolve(from, link, mdx.Link)
			require.True(r, ok, link)
			require.Same(r, s.Page(to), target.Page, link)
		}
		_, ok := s.Resolve(from, "/"+Route(to)+"x", mdx.Link)
		require.False(r, ok)
	})
}
