package prose

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hookcanary/hookcanary/internal/docs/mdx"
)

// Edit replaces a span of markup, such as a link's target, or inserts text where the span is empty.
type Edit struct {
	mdx.Span
	Text string
}

// change is an edit or, if segment is set, that segment's translation. An edit may lie inside the markup of a
// placeholder.
type change struct {
	Edit
	segment *Segment
}

type renderer struct {
	text    string
	changes []change
}

// Apply makes edits to a text.
func Apply(text string, edits []Edit) string {
	return (&Page{doc: &mdx.Document{Text: text}}).render(nil, edits)
}

// Render is the page with the edits made, and with the sections that have a translation translated, by hash.
// It fails if the result has another structure than the source.
func (p *Page) Render(translations map[string][]string, edits []Edit) (string, error) {
	source, err := mdx.Scan(p.render(nil, edits), p.doc.Dialect)
	if err != nil {
		return "", err
	}
	result, err := mdx.Scan(p.render(translations, edits), p.doc.Dialect)
	if err != nil {
		return "", err
	}
	if !slices.Equal(structure(source), structure(result)) {
		return "", errStructure
	}
	return result.Text, nil
}

func (p *Page) render(translations map[string][]string, edits []Edit) string {
	r := renderer{text: p.doc.Text}
	for _, edit := range slices.Concat(edits, p.edits) {
		r.changes = append(r.changes, change{Edit: edit})
	}
	for _, section := range p.Sections {
		for i, line := range translations[section.Hash] {
			r.changes = append(r.changes, change{Edit{section.Segments[i].span, line}, section.Segments[i]})
		}
	}
	// An insertion comes before what starts at the same place, and an outer change before an inner one.
	slices.SortStableFunc(r.changes, func(a, b change) int {
		return cmp.Or(a.Start-b.Start, min(a.End-a.Start, 1)-min(b.End-b.Start, 1), b.End-a.End)
	})
	return r.span(mdx.Span{End: len(r.text)}, false)
}

func (r renderer) span(s mdx.Span, isPlaceholder bool) string {
	var out strings.Builder
	at := s.Start
	first, _ := slices.BinarySearchFunc(r.changes, s.Start, func(c change, offset int) int { return c.Start - offset })
	for _, c := range r.changes[first:] {
		if c.Start > s.End {
			break
		}
		if onEdge := c.End == s.Start || c.Start == s.End; c.Start < at || c.End > s.End || isPlaceholder && onEdge {
			continue
		}
		out.WriteString(r.text[at:c.Start])
		if at = c.End; c.segment == nil {
			out.WriteString(c.Text)
		} else {
			out.WriteString(r.segment(c.segment, c.Text))
		}
	}
	return out.String() + r.text[at:s.End]
}

// blockMarker is a start of a line that Markdown would take for a list, a quote, a heading, a fence or an import.
var blockMarker = regexp.MustCompile(`^(?:\d+[.)](?: |$)|[-+*](?: |$)|#+(?: |$)|>|~~~|(?:im|ex)port |[-=_*: ]+$)`)

func (r renderer) segment(p *Segment, line string) string {
	switch p.place {
	case inAttribute:
		if r.text[p.span.Start-1] == '"' {
			line = strings.ReplaceAll(line, `"`, "&quot;")
		} else {
			line = strings.ReplaceAll(line, "'", "&#39;")
		}
	case inText, inCell:
		line = strings.NewReplacer("<", "&lt;", "|", `\|`, "!{", "&#33;{").Replace(spaceBold(line))
		before := strings.TrimRight(r.text[:p.span.Start], " \t>-+*.)0123456789")
		if marker := strings.TrimSpace(blockMarker.FindString(line)); marker != "" && (before == "" || strings.HasSuffix(before, "\n")) {
			if n := len(marker) - 1; unicode.IsLetter(rune(marker[n])) {
				line = "&#" + strconv.Itoa(int(line[0])) + ";" + line[1:]
			} else if unicode.IsDigit(rune(marker[0])) {
				line = line[:n] + `\` + line[n:]
			} else {
				line = `\` + line
			}
		}
	}
	line = p.fill(line, func(h markup) string { return r.span(h.Span, true) })
	if p.place == inFrontmatter {
		return p.key + ": " + quoteYAML(line)
	}
	return line
}

// Fill is a translation of a label, with its placeholders restored.
func (p *Segment) Fill(line string) string { return p.fill(line, nil) }

func (p *Segment) fill(line string, source func(markup) string) string {
	var out strings.Builder
	at := 0
	for _, found := range placeholder.FindAllStringIndex(line, -1) {
		h := p.placeholders[line[found[0]:found[1]]]
		out.WriteString(line[at:found[0]])
		if at = found[1]; h.text == "" {
			h.text = source(h)
		}
		// In a language that has no spaces, a bare URL would run on into the words, and code into the code before it.
		if previous, _ := utf8.DecodeLastRuneInString(out.String()); h.url && unicode.IsLetter(previous) || previous == '`' && strings.HasPrefix(h.text, "`") {
			out.WriteByte(' ')
		}
		out.WriteString(h.text)
		if next, size := utf8.DecodeRuneInString(line[at:]); h.url && (unicode.IsLetter(next) || size > 1 && !unicode.IsSpace(next)) {
			out.WriteByte(' ')
		}
	}
	return out.String() + line[at:]
}

// spaceBold adds a space where bold text starts or ends with punctuation next to a letter, as in **注意：**请. Without it,
// Markdown shows the asterisks.
func spaceBold(line string) string {
	parts := strings.Split(line, "**")
	isMark := func(r rune) bool { return r != utf8.RuneError && (unicode.IsPunct(r) || unicode.IsSymbol(r)) }
	for i := 1; i+1 < len(parts); i += 2 {
		first, _ := utf8.DecodeRuneInString(parts[i])
		last, _ := utf8.DecodeLastRuneInString(parts[i])
		if before, _ := utf8.DecodeLastRuneInString(parts[i-1]); isMark(first) && unicode.IsLetter(before) {
			parts[i-1] += " "
		}
		if after, _ := utf8.DecodeRuneInString(parts[i+1]); isMark(last) && unicode.IsLetter(after) {
			parts[i+1] = " " + parts[i+1]
		}
	}
	return strings.Join(parts, "**")
}

// quoteYAML relies on Go's escapes, such as \u200f, all being YAML's too.
func quoteYAML(text string) string { return strconv.QuoteToGraphic(text) }
