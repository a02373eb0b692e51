package audit

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
)

func daysAgo(n int) time.Time { return now.AddDate(0, 0, -n) }

func TestAgesComeFromHistory(t *testing.T) {
	repo := gittest.NewRepo(t)
	repo.Date = daysAgo(400)
	repo.Commit(files{"docs/docs.json": "{}", "docs/öld page.mdx": "x", "docs/edited.mdx": "x", "docs/again.mdx": "x", "docs/de/edited.mdx": "x"})
	repo.Date = daysAgo(181)
	repo.Commit(files{"docs/over.mdx": "x", "docs/again.mdx": gittest.Gone})
	repo.Date = daysAgo(180)
	repo.Commit(files{"docs/edge.mdx": "x"})
	repo.Date = daysAgo(1)
	repo.Commit(files{"docs/edited.mdx": "y"})
	gittest.Write(t, repo.Dir, files{"docs/uncommitted.mdx": "x", "docs/again.mdx": "x"})

	report := auditDir(t, filepath.Join(repo.Dir, "docs"))
	assert.Equal(t, []Aged{{"öld page.mdx", daysAgo(400), 400}, {"over.mdx", daysAgo(181), 181}}, report.Aged)
	assert.Empty(t, report.AgeUnknown)
	assert.Equal(t, []string{"edited.mdx"}, report.Drift[0].Stale, "with no cache, history tells a stale translation")

	shallow := t.TempDir()
	repo.Git("clone", "--quiet", "--depth=1", "file://"+repo.Dir, shallow)
	report = auditDir(t, filepath.Join(shallow, "docs"))
	assert.Empty(t, report.Aged)
	assert.Contains(t, report.Caveats()[0], "age is unknown: the clone is shallow")

	assert.Contains(t, auditFiles(t, files{"docs.json": "{}", "a.mdx": "x"}).Caveats()[0], "age is unknown: the folder has no git history")
}

func TestDriftFromFailproofaisCache(t *testing.T) {
	const entry = `"%s::de": {"sourceHash": "%s", "targetLang": "de", "translatedAt": "2026-01-01T00:00:00.000Z", "inputTokens": 1, "outputTokens": 1}`
	const hello = "5891b5b522d5df08"
	root := gittest.Write(t, t.TempDir(), files{
		"docs/docs.json": `{"navigation": {"languages": [{"language": "en", "pages": ["fresh", "stale", "missing", "absent", "it/support"]},
			{"language": "de", "pages": ["de/fresh", "de/stale"]}]}}`,
		"docs/fresh.mdx": "hello\n", "docs/stale.mdx": "changed\n", "docs/missing.mdx": "hello\r\n", "docs/absent.mdx": "x", "docs/it/support.mdx": "x",
		"docs/de/fresh.mdx": "hallo", "docs/de/stale.mdx": "hallo",
		"scripts/translate-docs/.translation-cache.json": fmt.Sprintf(`{"sourceHash": "", "lastUpdated": "", "translations": {`+entry+","+entry+","+entry+"}}",
			"fresh.mdx", hello, "stale.mdx", hello, "missing.mdx", hello),
	})
	report := auditDir(t, filepath.Join(root, "docs"))
	assert.Equal(t, 5, report.Pages, "an English section called it is not Italian")
	assert.Equal(t, []Drift{{"de", []string{"stale.mdx"}, []string{"missing.mdx"}, []string{"absent.mdx", "it/support.mdx"}}}, report.Drift)
	assert.Equal(t, 4, report.Findings())
}

func TestTranslatedReadmeIsReadAsGitHubDoes(t *testing.T) {
	root := gittest.Write(t, t.TempDir(), files{
		"LICENSE": "x", "docs/docs.json": "{}",
		"docs/i18n/README.de.md": "## Los geht's\n[a](../../LICENSE) [b](#los-gehts)\n[c](./LICENSE) ![d](logo.png)\n\n    [code](/no)\n",
	})
	assert.Equal(t, []string{"link 3 ./LICENSE", "asset 3 logo.png"}, broken(auditDir(t, filepath.Join(root, "docs"))))
}

func TestCleanReportHasEveryKeyAndNoNull(t *testing.T) {
	repo := gittest.NewRepo(t)
	repo.Commit(files{"docs.json": `{"navigation": {"pages": ["a"]}}`, "a.mdx": "x"})
	document, err := json.Marshal(auditDir(t, repo.Dir))
	require.NoError(t, err)
	assert.JSONEq(t, `{"pages": 1, "maxAgeDays": 180, "aged": [], "navOrphans": [], "navDangling": [], "navDanglingAt": [],
		"brokenLinks": [], "brokenAssets": [], "brokenAnchors": [], "badFrontmatter": [], "duplicateKeys": [], "drift": []}`, string(document))
}

func TestFindingsAreGroupedByTarget(t *testing.T) {
	report := auditFiles(t, files{
		"docs.json": `{"navigation": {"pages": ["a", "g/b"]}}`,
		"a.mdx":     "![x](/icons.svg#one) ![x](/icons.svg#two)\n![x](./logo.png) [x](#no)",
		"g/b.mdx":   "![x](../icons.svg?v=2) ![x](./logo.png) [x](/a#no) [x](/a#other)",
	})
	assert.Equal(t, []Section{
		{"Images and imports that do not resolve", []string{"a.mdx:1: /icons.svg#one (3 uses in 2 files)", "a.mdx:2: ./logo.png", "g/b.mdx:1: ./logo.png"}},
		{"Dead fragments", []string{"a.mdx:2: #no (2 uses in 2 files)", "g/b.mdx:1: /a#other"}},
	}, report.Sections())
	assert.Equal(t, 5, report.Findings())
	assert.Len(t, report.BrokenAssets, 5, "the JSON keeps every use")
}

func TestDuplicateKeyIsNamedAndItsLastValueCounts(t *testing.T) {
	report := auditFiles(t, files{
		"docs.json": "{\"navigation\": {\"pages\": [\"gone\"]},\n\"navigation\": {\"$ref\": \"nav.json\"}}",
		"nav.json":  "{\"pages\": [\"a\"],\n\n\"pages\": [\"b\", \"b\"]}",
		"a.mdx":     "x", "b.mdx": "x",
	})
	assert.Equal(t, []Section{
		{"Duplicate keys in the config", []string{
			`docs.json:2: the key "navigation" appears twice, so its value on line 1 is ignored; remove one`,
			`nav.json:3: the key "pages" appears twice, so its value on line 1 is ignored; remove one`,
		}},
		{"Pages in no nav", []string{"a.mdx"}},
	}, report.Sections())
}
