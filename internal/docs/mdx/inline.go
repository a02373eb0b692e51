package mdx

import (
	"regexp"
	"slices"
	"strings"
)

var special = [256]bool{'\n': true, '\\': true, '`': true, '$': true, '<': true, '{': true, '[': true, ']': true}

// inline scans to the end of the line, or of the line on which a token that starts here ends.
func (s *scanner) inline(at int) int {
	text := s.Text
	for s.searchBudget >= 0 {
		for at < len(text) && !special[text[at]] {
			at++
		}
		if at == len(text) || text[at] == '\n' {
			break
		}
		switch text[at] {
		case '\\':
			if at++; at < len(text) && text[at] != '\n' {
				at++
			}
		case '`', '$':
			at = s.code(at)
		case '<':
			at = s.angle(at)
		case '{':
			at = s.expression(at)
		case '[':
			open := Token{Span: Span{at, at + 1}}
			if at > 0 && text[at-1] == '!' && (at < 2 || text[at-2] != '\\') {
				open.Start, open.Image = at-1, true
			}
			s.brackets, s.Tokens = append(s.brackets, len(s.Tokens)), append(s.Tokens, open)
			at++
		case ']':
			at = s.closeBracket(at)
		}
	}
	return at
}

func (s *scanner) emit(kind Kind, start, end int) int {
	s.Tokens = append(s.Tokens, Token{Kind: kind, Span: Span{start, end}})
	return end
}

func (s *scanner) code(start int) int {
	text, n := s.Text, runLength(s.Text, start)
	if text[start] == '$' && n != 2 {
		return start + n
	}
	at := start + n
	for ; at < len(text) && (text[at] != '\n' || !s.interrupts(at+1)); at++ {
		if text[at] != text[start] {
			continue
		}
		length := runLength(text, at)
		if length == n {
			return s.emit(Code, start, at+n)
		}
		at += length - 1
	}
	s.searchBudget -= at - start
	return start + n
}

func (s *scanner) expression(start int) int {
	if s.Dialect == MDX {
		if end := s.braces(start); end > 0 {
			return s.emit(Expr, start, end)
		}
	}
	return start + 1
}

var autolink = regexp.MustCompile(`^<(?:[a-zA-Z][a-zA-Z0-9+.-]+://[^\s<>]*|mailto:[^\s<>]*|[^\s<>@]+@[^\s<>]+)>`)

func (s *scanner) angle(start int) int {
	if strings.HasPrefix(s.Text[start:], "<!--") {
		if end := s.find(start+4, "-->"); end >= 0 {
			return s.emit(Comment, start, end+3)
		}
	}
	if tag, ok := s.tag(start); ok {
		s.Tokens = append(s.Tokens, tag)
		return tag.End
	}
	if link := autolink.FindString(s.Text[start:]); link != "" {
		return s.emit(Autolink, start, start+len(link))
	}
	return start + 1
}

// find is the offset of the next closer, or -1.
func (s *scanner) find(from int, closer string) int {
	n := strings.Index(s.Text[from:], closer)
	if n < 0 {
		s.searchBudget -= len(s.Text) - from
		return -1
	}
	return from + n
}

func (s *scanner) closeBracket(at int) int {
	if len(s.brackets) == 0 {
		return at + 1
	}
	open := &s.Tokens[s.brackets[len(s.brackets)-1]]
	s.brackets = s.brackets[:len(s.brackets)-1]
	closer := Token{Kind: LinkClose, Span: Span{at, at + 1}, Image: open.Image}
	if target, end := s.destination(at + 1); end > 0 {
		closer.Target, closer.End = target, end
	} else {
		// Whether this is a reference is known only once every definition has been seen.
		closer.Name = s.Text[open.End:at]
		if rest := s.Text[at+1 : min(at+maxLabel, len(s.Text))]; strings.HasPrefix(rest, "[") {
			if n := strings.IndexAny(rest[1:], "[]\n"); n >= 0 && rest[n+1] == ']' && !strings.HasPrefix(rest[n+2:], "(") {
				if closer.End += n + 2; n > 0 {
					closer.Name = rest[1 : n+1]
				}
			}
		}
		if closer.Name == "" || len(closer.Name) > maxLabel {
			return at + 1
		}
	}
	open.Kind, open.Name = LinkOpen, closer.Name
	s.Tokens = append(s.Tokens, closer)
	return closer.End
}

// maxLabel is CommonMark's limit on the length of a reference's label.
const maxLabel = 999

// destination reads (target "title"). Its end is 0 if that is not what follows.
func (s *scanner) destination(start int) (target Span, end int) {
	text := s.Text
	if !strings.HasPrefix(text[start:], "(") {
		return Span{}, 0
	}
	at := skip(text, start+1, " \t\n")
	target.Start = at
	if strings.HasPrefix(text[at:], "<") {
		n := strings.IndexAny(text[at+1:], "<>\n")
		if n < 0 || text[at+1+n] != '>' {
			return Span{}, 0
		}
		target, at = Span{at + 1, at + 1 + n}, at+2+n
	} else {
		for depth := 0; at < len(text) && text[at] > ' ' && (text[at] != ')' || depth > 0); at++ {
			switch text[at] {
			case '\\':
				at = min(at+1, len(text)-1)
			case '(':
				depth++
			case ')':
				depth--
			}
		}
		target.End = at
	}
	if at = skip(text, at, " \t\n"); at < len(text) && strings.IndexByte(`"'(`, text[at]) >= 0 {
		quote := strings.Replace(text[at:at+1], "(", ")", 1)[0]
		for at++; at < len(text) && text[at] != '\n' && (text[at] != quote || text[at-1] == '\\'); {
			at++
		}
		at = skip(text, min(at+1, len(text)), " \t")
	}
	if at < len(text) && text[at] == ')' {
		return target, at + 1
	}
	s.searchBudget -= at - start
	return Span{}, 0
}

// linkReferences keeps the brackets that name a definition, and drops the others, which are prose.
func (s *scanner) linkReferences() {
	label := func(t Token) string { return strings.ToLower(strings.Join(strings.Fields(t.Name), " ")) }
	definitions := map[string]*Token{}
	for i := len(s.Tokens) - 1; s.references && i >= 0; i-- {
		if s.Tokens[i].Kind == Definition {
			definitions[label(s.Tokens[i])] = &s.Tokens[i]
		}
	}
	for i := range s.Tokens {
		t := &s.Tokens[i]
		if t.Kind != LinkOpen && t.Kind != LinkClose || t.Name == "" {
			continue
		}
		if definition := definitions[label(*t)]; definition != nil {
			definition.Used, definition.Image = true, definition.Image || t.Image
		} else {
			t.Kind = dropped
		}
	}
	s.Tokens = slices.DeleteFunc(s.Tokens, func(t Token) bool { return t.Kind == dropped })
}
