package prose

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/hookcanary/hookcanary/internal/docs/mdx"
)

// place says where in a page a segment is, which decides how its translation is escaped.
type place int

const (
	inText place = iota
	inCell
	inAttribute
	inFrontmatter
	inLabel
)

// Segment is the unit that a model translates: a paragraph, a heading, a table cell or a value, on one line.
type Segment struct {
	// Text has a placeholder such as {1} for each piece of markup, and {2}…{/2} around the words of a link.
	Text string

	place        place
	span         mdx.Span
	key          string // in the frontmatter
	placeholders map[string]markup
	hasWords     bool
}

// markup is what a placeholder stands for: a span of the page or, if it is not empty, text.
type markup struct {
	mdx.Span
	text string
	url  bool
}

const (
	bareURL = `\b(?:https?://|www\.)[^\s<>|]*[^\s<>|.,;:!?'")\]*_~]|\b[\w.+-]+@[\w-]+(?:\.[\w-]+)+`
	entity  = `&#?\w+;`
	stray   = "[<{}\\\\]|`+"
)

var (
	// Each of these matches text that a model must not change. Group 1 ends a segment, as a hard line break does. Group
	// 2 is a URL. Group 3 is anything else, such as an entity or inline maths.
	keptInText = regexp.MustCompile(`((?: {2,}|\\)\n[ \t>]*|^\[[ xX]\] |^\[![A-Z]+\]|^\[\^[^\]\s]+\]:|^:::.*|\|)|(` + bareURL + `)|(` +
		`\\[[:punct:]]|\[\^[^\]\s]+\]|\$[^\s\d$](?:[^$\n]*[^\s$])?\$|\B:[a-z_][a-z\d_+-]+:\B|` + entity + `|` + stray + `)`)
	keptInValue = regexp.MustCompile("(\x00)|(" + bareURL + ")|(`[^`]+`|\\{[^{}]*\\}|\\{\\{[^{}]*\\}\\}|</?[\\w-]+>|\\]\\([^)]*\\)|" + entity + "|" + stray + ")")
	lineBreak   = regexp.MustCompile(`[ \t]*\n[ \t>]*`)
	spaces      = regexp.MustCompile(`[ \t\r\n\f\v\x{2028}\x{2029}\x{85}]+`)
)

// words splits plain text into items, so that URLs, entities and the like become placeholders.
func (s *splitter) words(span mdx.Span, row bool) []item {
	var items []item
	at := span.Start
	for _, found := range keptInText.FindAllStringSubmatchIndex(s.doc.At(span), -1) {
		it := item{Span: mdx.Span{Start: span.Start + found[0], End: span.Start + found[1]}, role: inline, url: found[4] >= 0}
		if found[2] >= 0 && (row || s.doc.At(it.Span) != "|") {
			it.role = boundary
		}
		items, at = append(items, item{Span: mdx.Span{Start: at, End: it.Start}}, it), it.End
	}
	return append(items, item{Span: mdx.Span{Start: at, End: span.End}})
}

func hasLetters(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// segment joins the items between two boundaries into one segment.
func (s *splitter) segment(where place, items []item) *Segment {
	p := &Segment{place: where, placeholders: map[string]markup{}}
	if len(items) == 0 {
		return p
	}
	p.span = mdx.Span{Start: items[0].Start, End: items[len(items)-1].End}
	if whole := s.doc.At(p.span); items[0].role == words {
		lead := whole[:len(whole)-len(strings.TrimLeft(whole, " \t\n"))]
		if strings.Contains(lead, "\n") {
			lead = whole[:len(whole)-len(strings.TrimLeft(whole, " \t\n>"))]
		}
		p.span.Start += len(lead)
	}
	if whole := s.doc.At(p.span); items[len(items)-1].role == words {
		if n := strings.LastIndexByte(whole, '\n'); n >= 0 && strings.Trim(whole[n:], " \t\n>") == "" {
			whole = whole[:n]
		}
		p.span.End = p.span.Start + len(strings.TrimRight(whole, " \t"))
	}
	var text strings.Builder
	var open []string
	count := 0
	for i := 0; i < len(items); i++ {
		it := items[i]
		if it.role == opener {
			if last, ok := s.findWordlessPair(items, i); ok {
				it.role, it.End, i = inline, items[last].End, last
			}
		}
		var name string
		switch it.role {
		case words:
			if from, to := max(it.Start, p.span.Start), min(it.End, p.span.End); from < to {
				text.WriteString(lineBreak.ReplaceAllString(s.doc.Text[from:to], " "))
				p.hasWords = p.hasWords || hasLetters(s.doc.Text[from:to])
			}
			continue
		case closer:
			name, open = "{/"+open[len(open)-1][1:], open[:len(open)-1]
		default:
			count++
			if name = "{" + strconv.Itoa(count) + "}"; it.role == opener {
				open = append(open, name)
			}
		}
		text.WriteString(name)
		p.placeholders[name] = markup{Span: it.Span, url: it.url}
	}
	p.Text = spaces.ReplaceAllString(text.String(), " ")
	return p
}

// findWordlessPair returns the index of the closer if the pair that opens at items[open] holds no words, as in
// [`code`](/page).
func (s *splitter) findWordlessPair(items []item, open int) (last int, ok bool) {
	depth := 0
	for i := open; i < len(items); i++ {
		switch it := items[i]; {
		case it.role == words && hasLetters(s.doc.At(it.Span)):
			return 0, false
		case it.role == opener:
			depth++
		case it.role == closer:
			if depth--; depth == 0 {
				return i, true
			}
		}
	}
	return 0, false
}

// plainSegment makes a segment of a value that is not Markdown, such as a title attribute.
func plainSegment(where place, span mdx.Span, value string) *Segment {
	p := &Segment{place: where, span: span, placeholders: map[string]markup{}}
	var text strings.Builder
	at := 0
	for _, found := range keptInValue.FindAllStringSubmatchIndex(value, -1) {
		name := "{" + strconv.Itoa(len(p.placeholders)+1) + "}"
		text.WriteString(value[at:found[0]] + name)
		p.placeholders[name], at = markup{text: value[found[0]:found[1]], url: found[4] >= 0}, found[1]
	}
	p.Text = strings.Trim(spaces.ReplaceAllString(text.String()+value[at:], " "), " ")
	p.hasWords = hasLetters(p.Text)
	return p
}
