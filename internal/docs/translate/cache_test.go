package translate

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
)

func TestOnlyTheChangedSectionIsSentAgain(t *testing.T) {
	const page = "Lead.\n\n## One\n\nFirst `a`.\n\n## Two\n\nSecond.\n"
	f := newFixture(t, "de", pages("a"))
	f.write(files{"docs/a.mdx": page})
	f.run()
	f.sent()

	f.write(files{"docs/a.mdx": strings.Replace(page, "Second", "Changed", 1)})
	f.run()
	assert.Equal(t, "<1>Two</1>\n<2>Changed.</2>\n", f.sent())

	f.write(files{"docs/a.mdx": strings.NewReplacer("Second", "Changed", "`a`", "`b`").Replace(page)})
	f.run()
	assert.Empty(t, f.sent(), "a change to code costs nothing")
	assert.Equal(t, ru("«Lead».\n\n## «One» {#one}\n\n«First» `b`.\n\n## «Two» {#two}\n\n«Changed».\n"), f.read("de/a.mdx"))

	f.Force = time.Now().Add(time.Millisecond)
	f.run()
	assert.Contains(t, f.sent(), "Lead.")
}

func TestHitNeedsTheHashAndTheFile(t *testing.T) {
	const entry = `{"sourceHash": "5891b5b522d5df08", "targetLang": "de", "translatedAt": "2026-01-01T00:00:00.000Z", "inputTokens": 1, "outputTokens": 1}`
	f := newFixture(t, "de", pages("hit", "changed", "lost"))
	f.write(files{
		"docs/hit.mdx": "hello\n", "docs/lost.mdx": "hello\n", "docs/de/hit.mdx": "hallo\n", "docs/de/changed.mdx": "hallo\n",
		"scripts/translate-docs/.translation-cache.json": `{"sourceHash": "", "lastUpdated": "", "translations": {` +
			`"hit.mdx::de": ` + entry + `, "changed.mdx::de": ` + entry + `, "lost.mdx::de": ` + entry + `}}`,
	})
	assert.Equal(t, []string{"de/changed.mdx", "de/lost.mdx"}, f.run().Translated)
	assert.Equal(t, "hallo\n", f.read("de/hit.mdx"))
	f.settled()
}

func TestOldOutputThatComesBackIsNoHit(t *testing.T) {
	f := newFixture(t, "de", pages("a"))
	f.run()
	old := f.read("de/a.mdx")
	f.write(files{"docs/a.mdx": "New.\n"})
	f.run()
	f.sent()
	f.write(files{"docs/de/a.mdx": old})
	f.run()
	assert.Equal(t, ru("«New».\n"), f.read("de/a.mdx"))
	assert.Empty(t, f.sent())

	f.write(files{"docs/de/a.mdx": "Von Hand.\n"})
	f.settled()
}

func TestCorruptCacheIsRefusedAndKept(t *testing.T) {
	f := newFixture(t, "de", pages("a"))
	f.write(files{"docs/" + cache.FileName: "{cut"})
	_, err := Run(t.Context(), f.Options)
	require.ErrorContains(t, err, "mend it, or delete it")
	assert.Equal(t, "{cut", f.read(cache.FileName))
}

func TestInterruptedRunPaysForNothingTwice(t *testing.T) {
	f := newFixture(t, "de", many(8))
	ctx, cancel := context.WithCancel(t.Context())
	f.MaxConcurrent, f.Progress = 1, func(p Progress) {
		if p.Done == 3 {
			_, err := Run(t.Context(), f.Options)
			assert.ErrorContains(t, err, "another translation is using")
			cancel()
		}
	}
	_, err := Run(ctx, f.Options)
	require.ErrorIs(t, err, context.Canceled)
	f.Progress = nil
	assert.Equal(t, 3, f.run().Cached)
	assert.Len(t, f.gateway.Take(), 8)
}

func TestOutputsWhoseSourceIsGoneArePruned(t *testing.T) {
	f := newFixture(t, "de,fr", pages("a", "old/b"))
	f.write(files{"README.md": "Hello", "docs/a.mdx": "[B](/old/b)"})
	f.run()
	f.write(files{"README.md": gittest.Gone, "docs/old/b.mdx": gittest.Gone, "docs/de/impressum.mdx": "Nur hier"})
	f.Languages = f.Languages[:1]
	report := f.run()
	assert.Equal(t, []string{"de/old/b.mdx", "i18n/README.de.md"}, report.Pruned)
	assert.Equal(t, []string{"de/impressum.mdx"}, report.Kept)
	assert.NoDirExists(t, filepath.Join(f.Dir, "de", "old"))
	assert.FileExists(t, filepath.Join(f.Dir, "fr", "old", "b.mdx"), "French was not asked for")
	assert.NotContains(t, f.read("docs.json"), "de/old/b")
	assert.NotContains(t, f.read(cache.FileName), "old/b.mdx::de")
}

func TestHistoryTellsAnOrphanWithoutACache(t *testing.T) {
	f, repo := newFixture(t, "de", nil), gittest.NewRepo(t)
	repo.Commit(pages("a", "b"))
	repo.Commit(files{"docs/de/a.mdx": "A", "docs/de/b.mdx": "B", "docs/b.mdx": gittest.Gone, "docs/i18n/README.de.md": "> " + f.Languages[0].Notice})
	f.Dir = filepath.Join(repo.Dir, "docs")
	assert.Equal(t, []string{"de/b.mdx", "i18n/README.de.md"}, f.run().Pruned)
	assert.NoFileExists(t, filepath.Join(f.Dir, "de", "b.mdx"))
}
