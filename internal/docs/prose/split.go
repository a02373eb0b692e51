// Package prose takes the translatable text out of a page, and puts a translation back. Everything else, such as code
// and list markers, stays in the source and is never shown to a model.
package prose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/mdx"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
)

// maxSection is the bytes of prose past which a section is split, so that each fits in one answer.
const maxSection = 4000

var (
	frontKeys  = []string{"title", "sidebarTitle", "description", "og:title", "og:description", "twitter:title", "twitter:description"}
	attributes = []string{"title", "description", "alt", "caption", "tip", "headline", "cta", "placeholder", "aria-label"}
	// inlineTags may move inside a sentence, and opaqueTags hold no prose.
	inlineTags = []string{"a", "b", "strong", "em", "i", "u", "s", "del", "ins", "span", "sup", "sub", "mark", "small", "abbr", "Tooltip", "Badge", "Link"}
	opaqueTags = []string{"code", "kbd", "samp", "tt", "var", "pre", "script", "style", "svg", "math", "Latex", "CodeBlock", "Mermaid"}
)

// Section is the prose from one heading to the next. It is what is sent again when any of it changes.
type Section struct {
	// Hash depends on the prose alone, so a change to code or to a link's target costs nothing.
	Hash     string
	Segments []*Segment
}

// Size is the bytes of its prose.
func (s Section) Size() int {
	size := 0
	for _, segment := range s.Segments {
		size += len(segment.Text)
	}
	return size
}

// Page is a source page with its prose marked.
type Page struct {
	Sections []Section
	doc      *mdx.Document
	// edits are the changes that every translation of the page needs.
	edits []Edit
}

type splitter struct {
	*Page
	open []*Segment
	size int
	// opaqueUntil is the end of the element without prose, such as <pre>, that is being skipped.
	opaqueUntil int
}

// Split marks the prose of a page.
func Split(doc *mdx.Document) (*Page, error) {
	if doc.Front.Problem != "" {
		return nil, fmt.Errorf("line %d: %s", doc.Front.ProblemLine, doc.Front.Problem)
	}
	s := splitter{Page: &Page{doc: doc}}
	for _, field := range doc.Front.Fields {
		if !slices.Contains(frontKeys, field.Key) {
			continue
		}
		if field.End == 0 {
			return nil, fmt.Errorf("the frontmatter key %q shares a line with another; write one key a line", field.Key)
		}
		segment := plainSegment(inFrontmatter, field.Span, field.Value)
		segment.key = field.Key
		s.add(segment)
	}
	for _, block := range doc.Blocks {
		if block.Level > 0 {
			s.endSection()
		}
		s.block(block)
	}
	s.endSection()
	return s.Page, nil
}

// Label makes a section of one short text outside any page, such as the name of a group in the navigation. It reports
// false if the text has no words.
func Label(text string) (Section, bool) {
	s := splitter{Page: &Page{}}
	s.add(plainSegment(inLabel, mdx.Span{}, text))
	if s.endSection(); len(s.Sections) == 0 {
		return Section{}, false
	}
	return s.Sections[0], true
}

func (s *splitter) add(segment *Segment) {
	if !segment.hasWords {
		return
	}
	if s.size+len(segment.Text) > maxSection {
		s.endSection()
	}
	s.open, s.size = append(s.open, segment), s.size+len(segment.Text)
}

func (s *splitter) endSection() {
	var texts []string
	for _, segment := range s.open {
		texts = append(texts, segment.Text)
	}
	if len(texts) > 0 {
		s.Sections = append(s.Sections, Section{digest.Of(texts)[:16], s.open})
	}
	s.open, s.size = nil, 0
}

// block splits a block into segments at each boundary.
func (s *splitter) block(block mdx.Block) {
	items := s.items(block)
	breakUnpaired(items)
	where := inText
	if block.Row {
		where = inCell
	}
	for start := 0; start < len(items); {
		end := start
		for end < len(items) && items[end].role != boundary {
			end++
		}
		s.add(s.segment(where, items[start:end]))
		for _, it := range items[start:min(end+1, len(items))] {
			for _, attr := range it.attrs {
				s.add(plainSegment(inAttribute, attr, s.doc.At(attr)))
			}
		}
		start = end + 1
	}
}

type role int

const (
	words  role = iota
	inline      // markup inside a sentence, which the model sees as {1}
	opener      // with its closer, as {1}…{/1}
	closer
	boundary // markup that ends a segment, such as <br> or <Card>
)

// item is a part of a block: some words, or one piece of markup.
type item struct {
	mdx.Span
	role role
	// name is what an opener and its closer share.
	name string
	// attrs are the values in a tag that are prose.
	attrs []mdx.Span
	url   bool
}

func (s *splitter) items(block mdx.Block) []item {
	var items []item
	at := max(block.Start, s.opaqueUntil)
	for _, t := range s.doc.Within(block.Span) {
		if t.Start < at {
			continue
		}
		items = append(items, s.words(mdx.Span{Start: at, End: t.Start}, block.Row)...)
		it := item{Span: t.Span, role: inline}
		switch t.Kind {
		case mdx.LinkOpen:
			it.role, it.name = opener, "["
		case mdx.LinkClose:
			it.role, it.name = closer, "["
			if t.Name != "" {
				// A reference such as [guide] is named by its text, which is about to change.
				s.edits = append(s.edits, Edit{t.Span, "][" + t.Name + "]"})
			}
		case mdx.Tag:
			s.tag(t, &it)
		}
		if t.Kind != mdx.Code && t.Kind != mdx.LinkOpen && t.Kind != mdx.LinkClose && s.isOnOwnLine(it.Span) {
			it.role = boundary
		}
		items, at = append(items, it), it.End
	}
	if at < block.End {
		items = append(items, s.words(mdx.Span{Start: at, End: block.End}, block.Row)...)
	}
	return items
}

// isOnOwnLine reports whether markup has a line to itself, or spans several lines.
func (s *splitter) isOnOwnLine(span mdx.Span) bool {
	text := s.doc.Text
	before, after := strings.TrimRight(text[:span.Start], " \t"), strings.TrimLeft(text[span.End:], " \t")
	return strings.Contains(s.doc.At(span), "\n") || (before == "" || strings.HasSuffix(before, "\n")) && (after == "" || after[0] == '\n')
}

func (s *splitter) tag(t mdx.Token, it *item) {
	for _, attr := range t.Attrs {
		quoted := attr.Value.End > 0 && strings.IndexByte(`"'`, s.doc.Text[attr.Value.Start-1]) >= 0
		if slices.Contains(attributes, attr.Name) && quoted && !attr.Script {
			it.attrs = append(it.attrs, attr.Value)
		}
	}
	switch {
	case t.Name == "br" || t.Name == "hr":
		it.role = boundary
	case t.Empty || t.Name == "img":
	case slices.Contains(opaqueTags, t.Name) && !t.Closing:
		it.role = boundary
		for _, end := range s.doc.Within(mdx.Span{Start: t.End, End: min(t.End+1<<16, len(s.doc.Text))}) {
			if end.Closing && end.Name == t.Name {
				it.role, it.End, s.opaqueUntil = inline, end.End, end.End
				break
			}
		}
	case !slices.Contains(inlineTags, t.Name):
		it.role = boundary
	case t.Closing:
		it.role, it.name = closer, t.Name
	default:
		it.role, it.name = opener, t.Name
	}
}

// breakUnpaired turns each opener or closer into a boundary if its partner is not in the same segment.
func breakUnpaired(items []item) {
	var open []int
	abandon := func() {
		for _, i := range open {
			items[i].role = boundary
		}
		open = nil
	}
	for i := range items {
		switch it := &items[i]; {
		case it.role == opener:
			open = append(open, i)
		case it.role == closer && len(open) > 0 && items[open[len(open)-1]].name == it.name:
			open = open[:len(open)-1]
		case it.role == closer || it.role == boundary:
			it.role = boundary
			abandon()
		}
	}
	abandon()
}
