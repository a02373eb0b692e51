// Package mdx finds the structure of a page in one pass: what is code, markup or a link, and what is prose.
// It keeps byte offsets and builds no tree, so the audit is fast and a translation can be spliced into its source.
package mdx

import (
	"html"
	"slices"
	"strings"
)

// Dialect is the flavour of Markdown.
type Dialect int

const (
	// MDX is what Mintlify reads, in .md files too: JSX, expressions and imports, and no indented code.
	MDX Dialect = iota
	// GitHub is what a README is written in: HTML and indented code, and braces that are only braces.
	GitHub
)

// Span is a range of bytes in a document's text.
type Span struct{ Start, End int }

// Kind says what a token is.
type Kind uint8

// The kinds of token.
const (
	dropped    Kind = iota
	Fence           // a block of code or maths
	ESM             // import and export statements
	Comment         // <!-- -->
	Expr            // { }, which includes MDX's comments
	Code            // inline code or maths
	Tag             // a JSX or HTML tag
	Autolink        // <https://…>
	LinkOpen        // [ or ![
	LinkClose       // ](target "title"), ][label] or ]
	Definition      // [label]: target
)

// Token is a piece of a page that is not prose. Tokens do not overlap.
type Token struct {
	Span
	Kind Kind
	// Image marks both ends of an image, and a definition that one uses.
	Image bool
	// Used marks a definition that a link refers to.
	Used bool
	// Closing is </Name>, and Empty is <Name />.
	Closing, Empty bool
	// Name is a tag's name, or the label of a reference or definition.
	Name string
	// Target is where an inline link or a definition leads.
	Target Span
	Attrs  []Attr
}

// Attr is an attribute of a tag.
type Attr struct {
	Name string
	// Value is the text between the quotes, also of name={"text"}. It is the zero Span for any other expression.
	Value Span
	// Script marks a value inside braces.
	Script bool
}

// Block is a run of inline content, without the markers of the lists and quotes round it.
type Block struct {
	Span
	// Level is a heading's level, or 0 for a paragraph.
	Level int
	// Whole is a heading with its markers, and ID the id given by {#id}.
	Whole Span
	ID    string
	// Row marks a row of a table.
	Row bool
}

// Document is a scanned page.
type Document struct {
	Text    string
	Dialect Dialect
	Front   Frontmatter
	Tokens  []Token
	Blocks  []Block
	lines   []int
}

// At is the text of a span.
func (d *Document) At(s Span) string { return d.Text[s.Start:s.End] }

// Line is the number of the line that holds an offset. It is not safe for concurrent use.
func (d *Document) Line(offset int) int {
	if d.lines == nil {
		for at := 0; at <= len(d.Text); at = lineEnd(d.Text, at) + 1 {
			d.lines = append(d.lines, at)
		}
	}
	line, _ := slices.BinarySearch(d.lines, offset+1)
	return line
}

// Within is the tokens that start inside a span.
func (d *Document) Within(s Span) []Token {
	byStart := func(t Token, offset int) int { return t.Start - offset }
	from, _ := slices.BinarySearchFunc(d.Tokens, s.Start, byStart)
	to, _ := slices.BinarySearchFunc(d.Tokens, s.End, byStart)
	return d.Tokens[from:to]
}

// Attr finds an attribute by name.
func (t Token) Attr(name string) (Attr, bool) {
	for _, attr := range t.Attrs {
		if attr.Name == name {
			return attr, true
		}
	}
	return Attr{}, false
}

// Value is the text of a tag's attribute, or empty.
func (d *Document) Value(t Token, name string) string {
	attr, _ := t.Attr(name)
	return html.UnescapeString(d.At(attr.Value))
}

func lineEnd(text string, from int) int {
	if n := strings.IndexByte(text[from:], '\n'); n >= 0 {
		return from + n
	}
	return len(text)
}

// skip is the first offset, from at on, whose byte is not in set.
func skip(text string, at int, set string) int {
	for at < len(text) && strings.IndexByte(set, text[at]) >= 0 {
		at++
	}
	return at
}

// runLength counts how often the byte at an offset repeats: 3 for "```".
func runLength(text string, at int) int { return skip(text, at, text[at:at+1]) - at }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
