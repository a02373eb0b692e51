package mdx

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// check runs a property with a fixed seed, unless -rapid.seed gives another.
func check(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "7"))
	}
	rapid.Check(t, property)
}

func scan(t require.TestingT, text string, dialect Dialect) *Document {
	doc, err := Scan(text, dialect)
	require.NoError(t, err)
	return doc
}

func refsOf(doc *Document) string {
	var refs []string
	for _, ref := range doc.Refs() {
		refs = append(refs, []string{Link: "link", Asset: "asset", Import: "import"}[ref.Use]+" "+ref.Target)
	}
	return strings.Join(refs, ", ")
}

// refCases maps a piece of MDX to the targets that it names.
var refCases = map[string]string{
	`[a](/x "title") ![b](<my file.png>)`:        "link /x, asset my file.png",
	`[![b](/i.png)](/x_(y))`:                     "asset /i.png, link /x_(y)",
	`[a](/x\_y?a=1&amp;b=2)`:                     "link /x_y?a=1&b=2",
	"[a][Ref] [none]\n\n[ref]: /x\n[unused]: /y": "link /x",
	`<Card href={"/x"} img="/i.png" icon="cog">`: "link /x, asset /i.png",
	`<img srcSet="/a.png 1x, /b.png 2x" />`:      "asset /a.png, asset /b.png",
	"<a href={`/x/${y}`}>a</a>":                  "",
	"import A from '/a.mdx'":                     "import /a.mdx",
	"export const b = {\n\n  c: '[a](/x)'\n}":    "",
	"`[a](/x)` ``a ` [b](/y)``":                  "",
	"````\n```\n[a](/x)\n```\n````":              "",
	"> ~~~\n> [a](/x)\n> ~~~":                    "",
	"{/* [a](/x) */} <!-- [b](/y) -->":           "",
	"$$\n[a](/x)\n$$":                            "",
	`\[a](/x)`:                                   "",
}

func TestRefs(t *testing.T) {
	for text, want := range refCases {
		assert.Equal(t, want, refsOf(scan(t, text, MDX)), text)
	}
}

func TestDialectsDifferOnIndentsAndBraces(t *testing.T) {
	const text = "    [a](/indented)\n\n{ [b](/braced) }\n"
	assert.Equal(t, "link /indented", refsOf(scan(t, text, MDX)))
	assert.Equal(t, "link /braced", refsOf(scan(t, text, GitHub)))
}

func TestAnchors(t *testing.T) {
	ids := func(text string, dialect Dialect) (all []string) {
		for _, anchor := range scan(t, text, dialect).Anchors() {
			all = append(all, anchor.ID)
		}
		return all
	}
	assert.Equal(t, []string{"set-up-fast", "twice", "twice-2", "own", "underlined", "open-me", "param-page-size", "box"},
		ids("## Set up (`fast`)\n## Twice\n## Twice\n## Named {#own}\n##### Too deep\nUnderlined\n---\n\n"+
			`<Accordion title="Open me!" /> <ParamField query="pageSize" /> <div id="box" />`, MDX))
	assert.Equal(t, []string{"whats-new", "whats-new-1", "deep"}, ids("# What's new?\n# What's new?\n##### Deep", GitHub))
}

func TestFrontmatterFields(t *testing.T) {
	doc := scan(t, "---\ntitle: 'It''s'\n\n# a comment\ndescription: >-\n  Two\n  lines\nversion: 1.10\n\"og:title\": \"A\n  B\"\ntags: [a]\nempty:\n---\nText", MDX)
	var got []string
	for _, field := range doc.Front.Fields {
		got = append(got, fmt.Sprintf("%s=%s|%s", field.Key, field.Value, doc.At(field.Span)))
	}
	assert.Equal(t, []string{
		"title=It's|title: 'It''s'", "description=Two lines|description: >-\n  Two\n  lines", "version=1.10|version: 1.10",
		"og:title=A B|\"og:title\": \"A\n  B\"", "tags=|tags: [a]", "empty=|empty:",
	}, got)
	assert.Equal(t, "Text", doc.Text[doc.Front.End:])
}

func TestFrontmatterProblems(t *testing.T) {
	for line, want := range map[string]string{
		"title: a: b":                         "not valid YAML",
		"title: **Bold**":                     "no such anchor",
		`title: "a "b" c"`:                    "not valid YAML",
		"icon: again":                         `"icon" twice`,
		"title: " + strings.Repeat("[", 1000): "nested deeper",
	} {
		front := scan(t, "---\nicon: x\n"+line+"\nmode: wide\n---\n", MDX).Front
		assert.Contains(t, front.Problem, want, line)
		assert.Equal(t, 3, front.ProblemLine, line)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for _, saved := range []string{"a\né", "a\r\né", "\ufeffa\ré", "\xff\xfea\x00\n\x00\xe9\x00"} {
		path := filepath.Join(t.TempDir(), "a.mdx")
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		text, err := Read(path)
		require.NoError(t, err)
		assert.Equal(t, "a\né", text)
	}
}

func TestBlocksDoNotChangeEachOthersRefs(t *testing.T) {
	blocks := []string{"# Title", "- a\n- [b](/list)", "| a |\n|---|\n| [b](/cell) |", "an open [ bracket", "an open ` tick", "it's < 3", "```\n[a](/no)\n\n```",
		"<Note>\n  ![a](/note.png)\n</Note>", "import A from '/a.mdx'", "{/* it's [a](/no) */}", "closed](/no) ticks"}
	check(t, func(t *rapid.T) {
		page := rapid.SliceOfN(rapid.SampledFrom(blocks), 1, 10).Draw(t, "page")
		var want []string
		for _, block := range page {
			if refs := refsOf(scan(t, block, MDX)); refs != "" {
				want = append(want, refs)
			}
		}
		require.Equal(t, strings.Join(want, ", "), refsOf(scan(t, strings.Join(page, "\n\n"), MDX)))
	})
}

// A translated title is written in double quotes with Go's escapes, and must read back as it was.
func TestAnyQuotedValueIsReadBack(t *testing.T) {
	check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a \"'\\:#*&{[-é語\u00a0\u200f😀"))).Draw(t, "value")
		line := "title: " + strconv.QuoteToGraphic(value)
		doc := scan(t, "---\n"+line+"\nicon: x\n---\n", MDX)
		require.Len(t, doc.Front.Fields, 2, doc.Front.Problem)
		require.Equal(t, value, doc.Front.Get("title"))
		require.Equal(t, line, doc.At(doc.Front.Fields[0].Span))
	})
}

// FuzzScan checks that no text makes the scanner panic or return a span that cannot be spliced.
func FuzzScan(f *testing.F) {
	for text := range refCases {
		f.Add(text, false)
	}
	f.Add("---\ntitle: \"A\n  b\"\ndescription: |\n  c\ntags: [a, {b: &c d}, *c]\n---\n## A {#b}\n\n| a |\n|-|\n| b |\n", false)
	f.Add("A\n===\n\n    code\n\n1. <h2 id=x>a</h2> <https://a.example>\n> b\n", true)
	f.Fuzz(checkSpans)
}

func TestAnyMixOfSyntaxGivesSoundSpans(t *testing.T) {
	body := []string{"a", " ", "\n", "\n\n", "# ", "- ", "> ", "1. ", "|", "|-|\n", "===", "---", "`", "```", "$$", "\\", "[", "]", "](", ")", "![", "]: ",
		"<", ">", "</", "/>", "<a", "<h2>", "</h2>", " href=", `"`, "'", "{", "}", "{#", "/*", "<!--", "-->", "import ", "    ", "\t", "é"}
	front := []string{"a", "b: ", "\nc: ", " ", "\n", "\n  ", "- ", "? ", ":", "|", ">", "#", "&a", "*a", "!", "!!str", "[", "]", "{", "}", ",", `"`, "'", "\\", "%", "...", "<<", "\t", "é"}
	random := rand.New(rand.NewPCG(1, 2))
	mix := func(parts []string, most int) (text string) {
		for range random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for i := range 20_000 {
		checkSpans(t, mix(body, 16), i%2 == 0)
		checkSpans(t, "---\n"+mix(front, 10)+"\n---\n", false)
	}
}

func checkSpans(t *testing.T, text string, onGitHub bool) {
	dialect := MDX
	if onGitHub {
		dialect = GitHub
	}
	doc, err := Scan(text, dialect)
	if err != nil {
		require.ErrorIs(t, err, ErrUnclosed)
		return
	}
	within := func(what string, inner, outer Span) {
		if inner.Start < outer.Start || inner.End < inner.Start || outer.End < inner.End {
			t.Fatalf("%q: %s %v is not within %v", text, what, inner, outer)
		}
	}
	rest := doc.Front.Span
	for _, field := range doc.Front.Fields {
		if field.End > 0 {
			within("field", field.Span, rest)
			rest.Start = field.End
		}
	}
	body := Span{doc.Front.End, len(text)}
	rest = body
	for _, token := range doc.Tokens {
		within("token", token.Span, rest)
		rest.Start = token.End
	}
	rest = body
	for _, block := range doc.Blocks {
		within("block", block.Span, rest)
		rest.Start = block.End
	}
	for _, ref := range doc.Refs() {
		within("ref", ref.Span, body)
		if want := 1 + strings.Count(text[:ref.Start], "\n"); doc.Line(ref.Start) != want {
			t.Fatalf("ref %v is on line %d, not %d", ref.Span, want, doc.Line(ref.Start))
		}
	}
	for _, anchor := range doc.Anchors() {
		within("anchor", Span{anchor.At, anchor.At}, body)
	}
}
