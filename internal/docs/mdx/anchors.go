package mdx

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Anchor is a place that a #fragment can name.
type Anchor struct {
	ID string
	// At is where its heading's text, or its tag, starts.
	At int
	// Derived marks an id that is made from a title, and so changes when the title does.
	Derived bool
}

var scriptedID = regexp.MustCompile(`\bid=["']([^"'\s]+)["']`)

// Anchors lists the ids that the page will have, each as Fragment gives it. Mintlify gives none to ##### and below.
func (d *Document) Anchors() []Anchor {
	var anchors []Anchor
	seen := map[string]int{}
	// A repeated id gets a number. Headings, steps, tabs and so on are each counted separately, and second is the number
	// that the second one gets: "-2" for a heading, "-1" for an accordion.
	derive := func(family, id string, second, at int) {
		repeats := seen[family+id]
		if seen[family+id]++; repeats > 0 {
			id += "-" + strconv.Itoa(repeats-1+second)
		}
		anchors = append(anchors, Anchor{Fragment(id), at, true})
	}
	for _, block := range d.Blocks {
		switch {
		case block.ID != "":
			anchors = append(anchors, Anchor{ID: Fragment(strings.Join(strings.Fields(strings.ReplaceAll(block.ID, "&", "")), "-")), At: block.Start})
		case block.Level > 0 && d.Dialect == GitHub:
			derive("", githubSlug(d.plain(block.Span)), 1, block.Start)
		case block.Level > 0 && block.Level <= 4:
			derive("", headingSlug(d.plain(block.Span)), 2, block.Start)
		}
	}
	for i, t := range d.Tokens {
		if t.Kind == ESM || t.Kind == Expr && !strings.HasPrefix(d.At(t.Span), "{/*") {
			for _, id := range scriptedID.FindAllStringSubmatch(d.At(t.Span), -1) {
				anchors = append(anchors, Anchor{ID: Fragment(id[1]), At: t.Start})
			}
		}
		if t.Kind != Tag || t.Closing {
			continue
		}
		if name := d.Value(t, "name"); t.Name == "a" && name != "" {
			anchors = append(anchors, Anchor{ID: Fragment(name), At: t.Start})
		}
		if id := d.Value(t, "id"); id != "" {
			anchors = append(anchors, Anchor{ID: Fragment(id), At: t.Start})
			continue
		}
		if _, off := t.Attr("noAnchor"); off {
			continue
		}
		title := unmarked.Replace
		switch t.Name {
		case "h1", "h2", "h3", "h4", "Heading":
			if d.Dialect == GitHub {
				derive("", githubSlug(d.plain(d.content(i))), 1, t.Start)
			} else {
				derive("", headingSlug(d.plain(d.content(i))), 2, t.Start)
			}
		case "Step":
			derive("step ", headingSlug(title(d.Value(t, "title"))), 2, t.Start)
		case "Update":
			derive("", headingSlug(d.Value(t, "label")), 2, t.Start)
		case "Tab":
			derive("tab ", headingSlug(title(d.Value(t, "title"))), 2, t.Start)
		case "Accordion", "View":
			derive(t.Name+" ", asciiSlug(title(d.Value(t, "title"))), 1, t.Start)
		case "ParamField", "Param", "ResponseField":
			for _, key := range []string{"query", "path", "body", "header", "name"} {
				if name := d.Value(t, key); name != "" {
					derive("param ", asciiSlug("param-"+splitWords(name)), 1, t.Start)
					break
				}
			}
		}
	}
	return anchors
}

// content is the span between the tag at index i and its closing tag. It looks only 32 tokens ahead, which is enough for
// a heading.
func (d *Document) content(i int) Span {
	open := d.Tokens[i]
	for _, t := range d.Tokens[i+1 : min(i+32, len(d.Tokens))] {
		if t.Closing && t.Name == open.Name {
			return Span{open.End, t.Start}
		}
	}
	return Span{}
}

var (
	emphasis   = regexp.MustCompile(`(^|[^\pL\pN\\])_+([^_\s](?:[^_]*[^_\s])?)_+($|[^\pL\pN])`)
	openQuote  = regexp.MustCompile(`(^|[\s(])"(\S)`)
	openSingle = regexp.MustCompile(`(^|[\s(])'(\S)`)
	typography = strings.NewReplacer(`"`, "”", "'", "’", "...", "…", "---", "---", "--", "—")
	strong     = strings.NewReplacer(`\*`, `\*`, "**", "", "~~", "")
	unmarked   = strings.NewReplacer("`", "", "**", "")
	wordStart  = regexp.MustCompile(`([a-z\d])([A-Z])|([A-Z]+)([A-Z][a-rt-z\d])|([A-Z]{2})(\d)`)
	elision    = regexp.MustCompile(`([a-zA-Z\d]|[^\x00-\x7f])-([ts])(-|$)`)
)

// plain is the text that a reader sees in a span.
func (d *Document) plain(s Span) string {
	var out strings.Builder
	prose := func(end int) {
		text := strong.Replace(d.Text[min(s.Start, end):end])
		if strings.Contains(text, "_") {
			text = emphasis.ReplaceAllString(text, "$1$2$3")
		}
		if text = unescape(text); d.Dialect == MDX {
			if strings.ContainsAny(text, `"'`) {
				text = openSingle.ReplaceAllString(openQuote.ReplaceAllString(text, "$1“$2"), "$1‘$2")
				if out.Len() > 0 && strings.HasPrefix(text, "‘") {
					text = "’" + strings.TrimPrefix(text, "‘")
				}
			}
			text = typography.Replace(text)
		}
		out.WriteString(text)
	}
	for _, t := range d.Within(s) {
		if t.Kind != LinkClose || !t.Image {
			prose(t.Start)
		}
		if s.Start = t.End; t.Kind == Code {
			out.WriteString(strings.TrimSpace(strings.Trim(d.At(t.Span), "`")))
		}
	}
	prose(s.End)
	return out.String()
}

func splitWords(name string) string {
	if name == strings.ToLower(name) {
		return name
	}
	return wordStart.ReplaceAllString(name, "$1$3$5 $2$4$6")
}

func collapseHyphens(slug string) string {
	// Mintlify joins a lone s or t to the word before, so that "what's" is "whats".
	if padded := slug + "-"; strings.Contains(padded, "-s-") || strings.Contains(padded, "-t-") {
		slug = elision.ReplaceAllString(slug, "$1$2$3")
	}
	return strings.Join(strings.FieldsFunc(slug, func(r rune) bool { return r == '-' }), "-")
}

// headingSlug is Mintlify's id for a heading, which keeps most punctuation and every script.
func headingSlug(title string) string {
	return collapseHyphens(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(".!~*'()", r) {
			return '-'
		}
		return unicode.ToLower(r)
	}, strings.ReplaceAll(title, "İ", "i\u0307"))) // as JavaScript lowers it
}

// asciiSlug is Mintlify's id for an accordion or a parameter.
func asciiSlug(title string) string {
	return collapseHyphens(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r < unicode.MaxASCII && (isLetter(byte(r)) || isDigit(byte(r))):
			return unicode.ToLower(r)
		}
		return '-'
	}, norm.NFD.String(strings.ReplaceAll(title, "&", " and "))))
}

func githubSlug(title string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ' || r == '\n':
			return '-'
		case r == '-' || r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M):
			return unicode.ToLower(r)
		}
		return -1
	}, strings.TrimSpace(title))
}

// Fragment puts a #fragment, or an id, in the form in which Mintlify compares them: decoded, and without
// emoji and some punctuation.
func Fragment(id string) string {
	if decoded, err := url.PathUnescape(id); err == nil {
		id = decoded
	}
	return strings.Map(func(r rune) rune {
		pictograph := r >= 0x1F000 && r <= 0x1FAFF || r >= 0x2300 && r <= 0x2BFF && unicode.Is(unicode.So, r) || r == '™' || r == '®' || r == '©'
		if pictograph || strings.ContainsRune("?,;:!'\"()[]{}\u200d\ufe0e\ufe0f", r) {
			return -1
		}
		return r
	}, id)
}
