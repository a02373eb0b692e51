package mdx

import "strings"

func (s *scanner) name(at int) int {
	for at < len(s.Text) && (isLetter(s.Text[at]) || isDigit(s.Text[at]) || strings.IndexByte("-_.:", s.Text[at]) >= 0) {
		at++
	}
	return at
}

func (s *scanner) tag(start int) (Token, bool) {
	text := s.Text
	t := Token{Kind: Tag, Span: Span{Start: start}, Closing: strings.HasPrefix(text[start:], "</")}
	from := start + 1
	if t.Closing {
		from++
	}
	if from >= len(text) || !isLetter(text[from]) && (text[from] != '>' || s.Dialect != MDX) {
		return t, false
	}
	at := s.name(from)
	if t.Name = text[from:at]; s.Dialect == GitHub {
		t.Name = strings.ToLower(t.Name)
	}
	for at > 0 {
		if at = skip(text, at, " \t\n"); at == len(text) {
			break
		}
		s.searchBudget--
		switch c := text[at]; {
		case c == '>':
			t.End = at + 1
			return t, true
		case c == '/':
			t.Empty, t.End = true, skip(text, at+1, " \t\n")+1
			return t, t.End <= len(text) && text[t.End-1] == '>'
		case c == '{' && s.Dialect == MDX:
			at = s.braces(at)
		case isLetter(c) || c == '_':
			var attr Attr
			attr, at = s.attribute(at)
			t.Attrs = append(t.Attrs, attr)
		default:
			return t, false
		}
	}
	return t, false
}

// attribute returns an end of 0 for a value that is never closed.
func (s *scanner) attribute(start int) (Attr, int) {
	text, end := s.Text, s.name(start)
	attr := Attr{Name: text[start:end]}
	if s.Dialect == GitHub {
		attr.Name = strings.ToLower(attr.Name)
	}
	at := skip(text, end, " \t\n")
	if !strings.HasPrefix(text[at:], "=") {
		return attr, end
	}
	if at = skip(text, at+1, " \t\n"); at == len(text) {
		return attr, 0
	}
	switch text[at] {
	case '"', '\'':
		end = s.find(at+1, text[at:at+1])
		attr.Value = Span{at + 1, end}
		return attr, end + 1
	case '{':
		if end, attr.Script = s.braces(at), true; end == 0 {
			return attr, 0
		}
		from, inner := skip(text, at+1, " \t\n"), strings.TrimSpace(text[at+1:end-1])
		if len(inner) >= 2 && strings.IndexByte("\"'`", inner[0]) >= 0 && strings.IndexByte(inner[1:], inner[0]) == len(inner)-2 &&
			!strings.Contains(inner, "${") && !strings.Contains(inner, `\`) {
			attr.Value = Span{from + 1, from + len(inner) - 1}
		}
		return attr, end
	}
	for end = at; end < len(text) && text[end] > ' ' && text[end] != '>'; {
		end++
	}
	attr.Value = Span{at, end}
	return attr, end
}

// braces is the end of the expression that opens at start, or 0 if it is never closed.
func (s *scanner) braces(start int) int {
	depth := 0
	for at := start; at < len(s.Text) && s.searchBudget >= 0; at = s.literal(at) {
		switch s.Text[at] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	s.searchBudget -= len(s.Text) - start
	return 0
}

// statements is the end of a run of imports and exports: the first blank line outside any brackets.
func (s *scanner) statements(start int) int {
	text, depth, firstBlank := s.Text, 0, len(s.Text)
	for at := start; at < len(text) && s.searchBudget >= 0; at = s.literal(at) {
		switch text[at] {
		case '{', '(', '[':
			depth++
		case '}', ')', ']':
			depth--
		case '\n':
			next := skip(text, at+1, " \t")
			if next < len(text) && text[next] != '\n' {
				continue
			}
			if depth <= 0 && !continuesScript(text, next) {
				return at
			}
			firstBlank = min(firstBlank, at)
		}
	}
	if depth <= 0 {
		return len(text)
	}
	s.searchBudget -= len(text) - start
	return firstBlank
}

// continuesScript reports whether the next text starts with a closing bracket, and so is still JavaScript. Counting
// brackets is not enough, since JSX text such as ":)" upsets the count.
func continuesScript(text string, at int) bool {
	at = skip(text, at, " \t\n")
	return at < len(text) && strings.IndexByte("})", text[at]) >= 0
}

// literal steps over the string or comment at an offset of JavaScript, or else over one byte. The script may
// hold JSX, whose text has apostrophes and URLs, so a string must end on its line and not start inside a word.
func (s *scanner) literal(at int) int {
	text := s.Text
	switch c := text[at]; c {
	case '\\':
		return min(at+2, len(text))
	case '/':
		if strings.HasPrefix(text[at:], "/*") {
			if end := s.find(at+2, "*/"); end >= 0 {
				return end + 2
			}
		} else if strings.HasPrefix(text[at:], "//") && (at == 0 || text[at-1] != ':') {
			return lineEnd(text, at)
		}
	case '"', '\'', '`':
		if c == '\'' && at > 0 && isLetter(text[at-1]) {
			break
		}
		end := at + 1
		for ; end < len(text) && (text[end] != '\n' || c == '`'); end++ {
			switch text[end] {
			case '\\':
				end++
			case c:
				return end + 1
			}
		}
		s.searchBudget -= end - at
	}
	return at + 1
}
