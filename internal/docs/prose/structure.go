package prose

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hookcanary/hookcanary/internal/docs/mdx"
)

// errStructure is sent to the model, so it does not quote the markup, which may be code.
var errStructure = errors.New("the translation changes the page's markup; keep a space or a word between placeholders, and add no brackets")

// structure lists the markup that a translation must not change. Headings, fences and the like come first, in order.
// Inline markup follows, sorted, because a translation may reorder it.
func structure(doc *mdx.Document) []string {
	var fixed, movable []string
	if doc.Front.Problem != "" {
		fixed = append(fixed, doc.Front.Problem)
	}
	for _, field := range doc.Front.Fields {
		if slices.Contains(frontKeys, field.Key) {
			field.Value = ""
		}
		fixed = append(fixed, "frontmatter "+field.Key+": "+field.Value)
	}
	for _, block := range doc.Blocks {
		if block.Level > 0 {
			fixed = append(fixed, fmt.Sprintf("heading of level %d %s", block.Level, block.ID))
		} else if block.Row {
			fixed = append(fixed, "table row")
		}
	}
	for _, t := range doc.Tokens {
		switch t.Kind {
		case mdx.Fence, mdx.ESM, mdx.Definition:
			fixed = append(fixed, doc.At(t.Span))
		case mdx.Tag:
			text := fmt.Sprintf("tag %s, closing %t", t.Name, t.Closing)
			for _, attr := range t.Attrs {
				if text += " " + attr.Name; !slices.Contains(attributes, attr.Name) {
					text += "=" + doc.At(attr.Value)
				}
			}
			movable = append(movable, text)
		default:
			movable = append(movable, doc.At(t.Span))
		}
	}
	slices.Sort(movable)
	return append(fixed, movable...)
}
