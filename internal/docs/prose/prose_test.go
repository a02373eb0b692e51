package prose

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookcanary/hookcanary/internal/docs/mdx"
)

// check is seeded, unless -rapid.seed says otherwise.
func check(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "7"))
	}
	rapid.Check(t, property)
}

func joined(t *rapid.T, label, separator string, most int, parts ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, most).Draw(t, label), separator)
}

// page draws a well-formed page, in which KEEP stands wherever no model may look.
func page(t *rapid.T) string {
	text := joined(t, "front", "", 1, "", "---\ntitle: A title\nKEEP: KEEP\n---\n\n") + "import KEEP from '/KEEP.mdx'\n\n"
	for range rapid.IntRange(1, 6).Draw(t, "blocks") {
		sentence := "Some " + joined(t, "sentence", " ", 6, "words", "**bold**", "`KEEP`", "[a link](/KEEP#KEEP)", "![alt](/KEEP.png)", "{KEEP}",
			"https://KEEP.example/x", `<Tooltip tip="a tip" id="KEEP">term</Tooltip>`, "<code>KEEP</code>", "{/* KEEP */}", "$KEEP^2$", "&amp;", `\*`, "<KEEP />")
		text += strings.ReplaceAll(joined(t, "block", "", 1, "@", "## @", "- @\n- @", "1. @", "> @", "@\n@", "```KEEP\nKEEP\n\nKEEP\n```",
			"| a | b |\n|---|---|\n| @ | `KEEP` |", "<Card title=\"Title\" href=\"/KEEP\">\n  @\n</Card>", "export const KEEP = {\n\n a: 'KEEP' }"), "@", sentence) + "\n\n"
	}
	return text
}

func split(t *rapid.T, text string) *Page {
	doc, err := mdx.Scan(text, mdx.MDX)
	require.NoError(t, err)
	p, err := Split(doc)
	require.NoError(t, err)
	return p
}

func TestMarkupIsKeptFromTheModelAndRestored(t *testing.T) {
	check(t, func(t *rapid.T) {
		text := page(t)
		p := split(t, text)
		request := Request(p.Sections)
		require.NotContains(t, request, "KEEP")
		translations := map[string][]string{}
		for i, answer := range Parse(p.Sections, strings.ReplaceAll(request, "Some", "Ein")) {
			require.NoError(t, answer.Err)
			translations[p.Sections[i].Hash] = answer.Lines
		}
		result, err := p.Render(translations, nil)
		require.NoError(t, err)
		want := strings.NewReplacer("Some", "Ein", "A title", `"A title"`).Replace(text)
		require.Equal(t, strings.Fields(want), strings.Fields(result))
	})
}

// Whatever a model puts into its segments, the page is refused or has the source's markup and no other.
func TestNoAnswerChangesTheStructure(t *testing.T) {
	accepted := 0
	check(t, func(t *rapid.T) {
		p := split(t, page(t))
		noise := joined(t, "noise", "", 3, `"`, "'", "<", ">", "# ", "- ", "---", "|", "`", "```", "{", "}", "[", "]", "(", "\n", "\n\n", "import ", ": ", "<b>", "$$", "~~~", "!", " ", "语")
		atStart := rapid.Bool().Draw(t, "at the start")
		translations := map[string][]string{}
		for _, section := range p.Sections {
			answer := segmentTag.ReplaceAllStringFunc(Request([]Section{section}), func(tag string) string {
				if closing := tag[1] == '/'; closing && !atStart {
					return noise + tag
				} else if !closing && atStart {
					return tag + noise
				}
				return tag
			})
			if parsed := Parse([]Section{section}, answer)[0]; parsed.Err == nil {
				translations[section.Hash] = parsed.Lines
			}
		}
		result, err := p.Render(translations, nil)
		if err != nil || len(translations) == 0 {
			return
		}
		accepted++
		doc, err := mdx.Scan(result, mdx.MDX)
		require.NoError(t, err)
		require.Empty(t, doc.Front.Problem)
		require.Len(t, doc.Blocks, len(p.doc.Blocks))
		require.Len(t, doc.Tokens, len(p.doc.Tokens))
		require.Equal(t, strings.Count(p.doc.Text, "KEEP"), strings.Count(result, "KEEP"))
	})
	require.Positive(t, accepted)
}

func TestAnyTextIsScannedAndPutBackUnchanged(t *testing.T) {
	check(t, func(t *rapid.T) {
		for range 30 {
			text := joined(t, "text", "", 25, "a", " ", "\n", "\n\n", "---\n", "title: x\n", "# ", "- ", "> ", "1.", "|", "|-|\n", "===", "`", "```", "$$", "\\", "[", "]", "](", ")", "![",
				"]: ", "<", ">", "</", "/>", "<a", "<code>", "</code>", " title=", `"`, "'", "{", "}", "{#", "/*", "<!--", "-->", "import ", "    ", "\t", "é")
			doc, err := mdx.Scan(text, rapid.SampledFrom([]mdx.Dialect{mdx.MDX, mdx.GitHub}).Draw(t, "dialect"))
			require.NoError(t, err)
			end := 0
			for _, token := range doc.Tokens {
				require.True(t, end <= token.Start && token.Start <= token.End && token.End <= len(text), "%q: %+v", text, token)
				end = token.End
			}
			doc.Refs()
			doc.Anchors()
			if p, err := Split(doc); err == nil && len(p.edits) == 0 {
				same := map[string][]string{}
				for _, section := range p.Sections {
					same[section.Hash] = Parse([]Section{section}, Request([]Section{section}))[0].Lines
				}
				_, _ = p.Render(same, nil)
				result, err := p.Render(nil, nil)
				require.NoError(t, err)
				require.Equal(t, text, result)
			}
		}
	})
}
