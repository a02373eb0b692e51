package translate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/docs/gateway/gatewaytest"
)

// In these, ´ stands for a backtick.
const (
	richPage = `---
title: Get started
description: 'Say "hi": now'
icon: SECRET-icon
---
import Note from '../snippets/note.mdx'

## Set up

Run ´SECRET --flag´, then read [the other page](/other#deep-dive),
[its top](../other) or https://example.com/SECRET.

´´´sh
echo SECRET [x](/other)
´´´

{/* SECRET */}
<Card title="A card" href='/other' icon="SECRET">
  Inside <b>bold</b> words ![A picture](./pic.png)
</Card>

| Name | Use |
|---|---|
| ´SECRET´ | See [above](#set-up) and [the file](/files/a.pdf) |

- Go by [reference]

[reference]: /other
`
	richPageInGerman = `---
title: "«Get started»"
description: "«Say» \"«hi»\": «now»"
icon: SECRET-icon
---
import Note from '../../snippets/note.mdx'

## «Set up» {#set-up}

«Run» ´SECRET --flag´, «then read» [«the other page»](/de/other#deep-dive), [«its top»](/de/other) «or» https://example.com/SECRET.

´´´sh
echo SECRET [x](/other)
´´´

{/* SECRET */}
<Card title="«A card»" href='/de/other' icon="SECRET">
  «Inside» <b>«bold»</b> «words» ![«A picture»](/guide/pic.png)
</Card>

| «Name» | «Use» |
|---|---|
| ´SECRET´ | «See» [«above»](#set-up) «and» [«the file»](/files/a.pdf) |

- «Go by» [«reference»][reference]

[reference]: /de/other
`
)

func ticks(text string) string { return strings.ReplaceAll(text, "´", "`") }

func TestOnlyProseReachesTheModel(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"as it is":     func(text string) string { return text },
		"from Windows": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "de", pages("guide/start", "other"))
			f.write(files{
				"docs/guide/start.mdx": save(ticks(richPage)), "docs/other.mdx": "## Deep dive\n",
				"docs/snippets/note.mdx": "A note", "docs/guide/pic.png": "x", "docs/files/a.pdf": "x",
			})
			assert.Equal(t, []string{"de/guide/start.mdx", "de/other.mdx"}, f.run().Translated)
			assert.Equal(t, ru(ticks(richPageInGerman)), f.read("de/guide/start.mdx"))
			sent := f.sent()
			for _, hidden := range []string{"SECRET", "title", "import", "Card", "/other", "pic.png"} {
				assert.NotContains(t, sent, hidden)
			}
			f.settled()
		})
	}
}

func TestFragmentsResolveInEveryLanguage(t *testing.T) {
	f := newFixture(t, "de,he", pages("a"))
	f.write(files{"docs/a.mdx": "[1](#twice) [2](#twice-2) [3](#q-&-a) [4](#deep) [5](#underlined) [6](#open-me) [7](#first-step) [8](#raw) [9](#what’s-new)\n\n" +
		"## Twice\n## Twice\n## Q & A\n## What's new?\n\nUnderlined\n---\n\n<h2>Raw</h2>\n\n<Accordion title=\"Open me\">\n    ### Deep\n</Accordion>\n\n<Step title=\"First step\" />\n"})
	assert.Empty(t, f.run().Failed)
	assert.NotContains(t, f.read("he/a.mdx"), "Twice")
	f.settled()
}

// These are the answers that broke failproofai's pages.
func TestAnswersCannotBecomeMarkup(t *testing.T) {
	f := newFixture(t, "de", pages("a"))
	f.write(files{"docs/a.mdx": "---\ntitle: One\n---\n<Card title=\"Two\" />\n\nThree\n\n| a |\n|---|\n| Four |\n"})
	f.gateway.Misbehave(func(request gatewaytest.Request, response *gatewaytest.Response) {
		answer := strings.NewReplacer("One", `„Eins": #1`, "Two", `„Zwei"`, "Three", "# 3 < 4", "Four", "x | y").Replace(request.Text)
		response.Text = "Here it is:\n---\n```\n" + answer + "```\n"
	})
	assert.Empty(t, f.run().Failed)
	assert.Equal(t, "---\ntitle: \"„Eins\\\": #1\"\n---\n<Card title=\"„Zwei&quot;\" />\n\n\\# 3 &lt; 4\n\n| a |\n|---|\n| x \\| y |\n", f.read("de/a.mdx"))
}

func TestLanguageWithoutSpaces(t *testing.T) {
	f := newFixture(t, "ja", pages("a"))
	f.write(files{"docs/a.mdx": "**Note:** see `a` `b` at https://example.com now\n"})
	f.gateway.Misbehave(func(_ gatewaytest.Request, response *gatewaytest.Response) {
		response.Text = "<1>**注意：**{1}{2}は{3}を参照</1>"
	})
	assert.Empty(t, f.run().Failed)
	assert.Equal(t, "**注意：**`a` `b`は https://example.com を参照\n", f.read("ja/a.mdx"))
}

func TestReadme(t *testing.T) {
	f := newFixture(t, "de,ar,he", pages("a"))
	f.write(files{
		"README.md": "# Tool\n\n<img src=assets/logo.png><br>\n\n![Logo](assets/logo.png) [Licence](./LICENSE) [Use](#use-it)\n\n## Use it\n\n```sh\nrun\n```\n",
		"LICENSE":   "x", "assets/logo.png": "x",
	})
	assert.Empty(t, f.run().Failed)
	german, hebrew := f.read("i18n/README.de.md"), f.read("i18n/README.he.md")
	assert.Contains(t, german, `<img src="../../assets/logo.png" /><br />`)
	assert.Contains(t, german, ru("![«Logo»](../../assets/logo.png) [«Licence»](../../LICENSE)"))
	assert.Contains(t, german, "[English](../../README.md) · **Deutsch** · [العربية](./README.ar.md) · [עברית](./README.he.md)")
	assert.NotContains(t, german, "rtl")
	assert.True(t, strings.HasPrefix(hebrew, "<div dir=\"rtl\">\n\n> טקסט"), hebrew)
	assert.Contains(t, hebrew, "<div dir=\"ltr\">\n\n```sh\nrun\n```\n\n</div>")
	assert.Equal(t, strings.Count(hebrew, "<div"), strings.Count(hebrew, "</div>"))
	f.settled()
}

func TestNoEnglishPageIsOverwritten(t *testing.T) {
	f := newFixture(t, "it", pages("help", "it/help"))
	_, err := Run(t.Context(), f.Options)
	require.ErrorContains(t, err, "it/help.mdx is an English page")

	f = newFixture(t, "de,fr", pages("a", "sub/b"))
	require.NoError(t, os.Mkdir(filepath.Join(f.Dir, "de"), 0o755))
	require.NoError(t, os.Symlink("../a.mdx", filepath.Join(f.Dir, "de", "a.mdx")))
	outside := t.TempDir()
	require.NoError(t, os.Symlink(outside, filepath.Join(f.Dir, "fr")))
	report := f.run()
	assert.Equal(t, []string{"de/a.mdx", "de/sub/b.mdx"}, report.Translated)
	assert.Len(t, report.Failed, 2)
	assert.Equal(t, "About a and `code`.\n", f.read("a.mdx"))
	written, _ := os.ReadDir(outside)
	assert.Empty(t, written)
}
