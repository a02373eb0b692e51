package audit

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
)

type files = map[string]string

var now = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

func auditDir(t *testing.T, dir string) *Report {
	t.Helper()
	report, err := Run(t.Context(), Options{Dir: dir, MaxAgeDays: 180, Now: now})
	require.NoError(t, err)
	return report
}

func auditFiles(t *testing.T, trees ...files) *Report {
	t.Helper()
	all := files{}
	for _, tree := range trees {
		maps.Copy(all, tree)
	}
	return auditDir(t, gittest.Write(t, t.TempDir(), all))
}

// broken gives each broken target as "kind line target".
func broken(r *Report) []string {
	var all []string
	for i, findings := range [][]Finding{r.BrokenLinks, r.BrokenAssets, r.BrokenAnchors} {
		for _, f := range findings {
			all = append(all, fmt.Sprintf("%s %d %s", []string{"link", "asset", "anchor"}[i], f.Line, f.Target))
		}
	}
	return all
}

var linkSite = files{
	"docs.json": `{"navigation": {"groups": [{"group": "All", "pages": ["guide/page", "guide/next", "intro", "listed-only"]},
		{"group": "API", "openapi": "spec.yaml"}]},
		"redirects": [{"source": "/old", "destination": "/intro"}, {"source": "/dead", "destination": "/nowhere"},
		{"source": "/chain", "destination": "/old"}, {"source": "/loop", "destination": "/loop"}, {"source": "/out", "destination": "https://example.com"},
		{"source": "/v1/:rest*", "destination": "/guide/:rest*"}, {"source": "/v2/*", "destination": "/guide/*"},
		{"source": "/one/:name", "destination": "/guide/:name"}, {"source": "/post-*", "destination": "/guide/*"},
		{"source": "/part", "destination": "/intro#gone"}]}`,
	"spec.yaml": "paths:\n  /users:\n    get: {summary: List users, tags: [User Admin]}\n    post: {}\n    put: {x-mint: {href: /custom/put}}\n",
	"intro.mdx": "## Set up (fast)\n## What's new?\n## Twice\n## Twice\n## v1.2 & more\n## Named {#own}\n<div id=\"box\" />\n\n" +
		"<Accordion title=\"Open me!\">x</Accordion>\n<ParamField query=\"pageSize\" />\n\nimport Shared from '/snippets/shared.mdx'\n\n```\n## In code\n```\n",
	"guide/next.md": "# Next\n", "guide/index.mdx": "x", "my page.mdx": "x", "v1.2.mdx": "x", "unlisted.mdx": "x",
	"snippets/shared.mdx": "## From a snippet\n", "images/a.png": "x", "guide/near.png": "x", "files/a.pdf": "x",
	".mintignore": "drafts/\n*.draft.mdx\n!kept.draft.mdx\n", "drafts/a.mdx": "[x](/never-scanned)", "b.draft.mdx": "x", "kept.draft.mdx": "x",
}

func TestSoundFormsRaiseNoAlarm(t *testing.T) {
	var links []string
	for _, target := range strings.Fields(`/intro /intro/ /intro.mdx /intro?tab=1 / /guide /guide/index /guide/next ./next ../intro next intro
		/my%20page /v1.2 /unlisted /kept.draft /files/a.pdf /old /chain /out /v1/next /v2/next /v2 /one/next /post-next
		/api-reference/user-admin/list-users /api-reference/post-users /custom/put /llms.txt /sitemap.xml /mcp
		//example.com/x https://example.com/x mailto:a@example.com tel:1 # #top /intro#set-up-fast /intro#what’s-new /intro#what%E2%80%99s-new
		/intro#twice /intro#twice-2 /intro#v1-2-&-more /intro#own /intro#box /intro#open-me /intro#param-page-size /intro#from-a-snippet /old#twice`) {
		links = append(links, "[x]("+target+")")
	}
	for _, body := range append(links,
		"![x](/images/a.png) ![x](near.png) ![x](../images/a.png \"title\") [x](</my page>) ![x](data:image/png;base64,AA)",
		"```\n[x](/no)\n```", "~~~md\n```\n[x](/no)\n```\n~~~", "````\n```\n[x](/no)\n````", "- item\n\n  ```\n  [x](/no)\n  ```", "> ```\n> [x](/no)\n> ```",
		"`[x](/no)` and ``a ` [x](/no)``", "{/* [x](/no)\n\n<a href=\"/no\" /> */}", "<!-- [x](/no) -->", "$$\n[x](/no)\n$$", `\[x](/no)`,
		"---\ntitle: \"[x](/no)\"\n---\n", "export const a = '[x](/no)'", "[unused]: /no", "items[0][1] and [text] (/no)",
		"<a href={base + '/no'}>x</a> <img src={`${base}/no.png`} /> <Card icon=\"rocket\" />", "import React from 'react'",
		"## Here\n[x](#here)", `<svg><use href="#shape" /><g id="shape" /></svg>`,
	) {
		assert.Empty(t, broken(auditFiles(t, linkSite, files{"guide/page.mdx": body})), body)
	}
}

func TestBrokenFormsAreFoundAtTheirLine(t *testing.T) {
	for body, want := range map[string]string{
		"[x](/no)": "link 1 /no",
		"---\ntitle: T\n---\n\n[two\nlines](/no 'why')": "link 6 /no",
		"[x](/Intro)":                                   "link 1 /Intro",
		"[x](./intro)":                                  "link 1 ./intro",
		"[x](../../intro)":                              "link 1 ../../intro",
		"[x](/listed-only)":                             "link 1 /listed-only",
		"[x](/dead)":                                    "link 1 /dead",
		"[x](/loop)":                                    "link 1 /loop",
		"[x](/v1/no)":                                   "link 1 /v1/no",
		"[x](/drafts/a)":                                "link 1 /drafts/a",
		"[x](/b.draft)":                                 "link 1 /b.draft",
		"[x](/snippets/shared)":                         "link 1 /snippets/shared",
		"[x](/images)":                                  "link 1 /images",
		"[x](/api-reference/user-admin/no)":             "link 1 /api-reference/user-admin/no",
		"    [indented](/no)":                           "link 1 /no",
		"```\ncode\n```\n[x](/no)":                      "link 4 /no",
		"a lone ` and\n\n[x](/no) `":                    "link 3 /no",
		"| a |\n|---|\n| [x](/no) |":                    "link 3 /no",
		"[x][Ref]\n\n[ref]: /no":                        "link 3 /no",
		"<Card\n  title=\"a > b\"\n  href='/no'\n/>":    "link 3 /no",
		`<Tile href={"/no"} />`:                         "link 1 /no",
		"[![x](/no.png)](/intro)":                       "asset 1 /no.png",
		"![x][pic]\n\n[pic]: /no.png":                   "asset 3 /no.png",
		"![x](/images/A.png)":                           "asset 1 /images/A.png",
		`<img src={"/no.png"} />`:                       "asset 1 /no.png",
		`<Card img="/no.png" />`:                        "asset 1 /no.png",
		`<Card icon="/no.svg" />`:                       "asset 1 /no.svg",
		`<video src="/no.mp4" />`:                       "asset 1 /no.mp4",
		`<iframe src="/no.html" />`:                     "asset 1 /no.html",
		`<use href="/no.svg#shape" />`:                  "asset 1 /no.svg#shape",
		`<img srcSet="/images/a.png 1x, /no.png 2x" />`: "asset 1 /no.png",
		"import A from '/snippets/no.mdx'":              "asset 1 /snippets/no.mdx",
		"[x](#no)":                                      "anchor 1 #no",
		"[x](/intro#twice-3)":                           "anchor 1 /intro#twice-3",
		"[x](/intro#in-code)":                           "anchor 1 /intro#in-code",
		"[x](/intro#named)":                             "anchor 1 /intro#named",
		"[x](/part)":                                    "anchor 1 /part",
	} {
		for form, text := range map[string]string{"as it is": body, "from Windows": "\ufeff" + strings.ReplaceAll(body, "\n", "\r\n")} {
			assert.Equal(t, []string{want}, broken(auditFiles(t, linkSite, files{"guide/page.mdx": text})), "%s, %s", body, form)
		}
	}
}

func TestSnippetLinksAreReadFromWhereTheyAreShown(t *testing.T) {
	report := auditFiles(t, linkSite, files{
		"guide/page.mdx": "import Part from '../parts/part.mdx'\n\n## Host\n<Part />",
		"parts/part.mdx": "[a](#host) [b](./next)\n[c](/no)",
	})
	assert.Equal(t, []Finding{{"parts/part.mdx", 2, "/no"}}, report.BrokenLinks)
	assert.Empty(t, report.BrokenAnchors)
	assert.NotContains(t, report.NavOrphans, "parts/part.mdx")
}

func TestLinksIntoARemoteDescriptionAreCalledUnchecked(t *testing.T) {
	report := auditFiles(t, files{
		"docs.json": `{"navigation": {"pages": ["a", {"group": "API", "openapi": {"source": "https://example.com/spec.json", "directory": "ref"}}]}}`,
		"a.mdx":     "[x](/ref/anything) [y](/other)",
	})
	assert.Equal(t, []string{"link 1 /other"}, broken(report))
	assert.Contains(t, strings.Join(report.Caveats(), " "), "Links under /ref were not checked")
}

func TestUnreadablePages(t *testing.T) {
	for text, want := range map[string]Problem{
		"---\n---\ntitle: A\n---\n":                      {Line: 2, Problem: "two --- lines"},
		"---\ntitle: A\ndescription: \"a \"b\" c\"\n---": {Line: 3, Problem: "not valid YAML"},
		"---\ntitle: A\ntitle: B\n---\n":                 {Line: 3, Problem: `"title" twice`},
		"---\ntitle: A\n\nText":                          {Line: 1, Problem: "no closing"},
		"---\njust words\n---\n":                         {Line: 2, Problem: "key: value"},
		"one\ncaf\xe9":                                   {Line: 1, Problem: "line 2 is not UTF-8"},
		strings.Repeat("{ ", 100_000):                    {Line: 1, Problem: "never closed"},
	} {
		report := auditFiles(t, files{"docs.json": `{"navigation": {"pages": ["a"]}}`, "a.mdx": text})
		require.Len(t, report.BadFrontmatter, 1, want.Problem)
		assert.Equal(t, want.Line, report.BadFrontmatter[0].Line, want.Problem)
		assert.Contains(t, report.BadFrontmatter[0].Problem, want.Problem)
	}
}
