package translate

import (
	"fmt"
	"html"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/mdx"
	"github.com/hookcanary/hookcanary/internal/docs/prose"
)

// keepAnchors pins each id that comes from a title to its English form, so that a fragment works in every language.
func keepAnchors(doc *mdx.Document) []prose.Edit {
	ids := map[int]string{}
	for _, anchor := range doc.Anchors() {
		if anchor.Derived && anchor.ID != "" && ids[anchor.At] == "" {
			ids[anchor.At] = anchor.ID
		}
	}
	var edits []prose.Edit
	insert := func(at int, text string) {
		edits = append(edits, prose.Edit{Span: mdx.Span{Start: at, End: at}, Text: text})
	}
	for _, block := range doc.Blocks {
		id := ids[block.Start]
		if block.Level == 0 || id == "" {
			continue
		}
		delete(ids, block.Start)
		margin := doc.Text[strings.LastIndexByte(doc.Text[:block.Whole.Start], '\n')+1 : block.Whole.Start]
		after := mdx.Span{Start: block.End, End: block.Whole.End}
		switch {
		case doc.Dialect == mdx.GitHub:
			insert(block.Start, `<a id="`+html.EscapeString(id)+`"></a>`)
		// Mintlify reads {#id} only after # marks near the margin, and drops some characters from it.
		case len(margin) < 4 && strings.Trim(margin, " ") == "" && block.Whole.Start < block.Start && !strings.ContainsAny(id, "&<>"):
			edits = append(edits, prose.Edit{Span: after, Text: " {#" + id + "}"})
		default:
			edits = append(edits,
				prose.Edit{Span: mdx.Span{Start: block.Whole.Start, End: block.Start}, Text: fmt.Sprintf(`<h%d id="%s">`, block.Level, html.EscapeString(id))},
				prose.Edit{Span: after, Text: fmt.Sprintf("</h%d>", block.Level)})
		}
	}
	for _, t := range doc.Tokens {
		_, titled := t.Attr("title")
		heading := t.Name == "Heading" || len(t.Name) == 2 && t.Name[0] == 'h'
		if _, has := t.Attr("id"); t.Kind == mdx.Tag && ids[t.Start] != "" && !has && (titled || heading) {
			end := len(strings.TrimRight(strings.TrimSuffix(doc.Text[:t.End-1], "/"), " \t\n"))
			insert(end, ` id="`+html.EscapeString(ids[t.Start])+`"`)
		}
	}
	return edits
}
