package mdx

import (
	"errors"
	"regexp"
	"strings"
)

// ErrUnclosed is the error for a page with so much unclosed markup that scanning it would take quadratic time.
var ErrUnclosed = errors.New("too many brackets, tags or quotes are never closed")

type scanner struct {
	*Document
	// searchBudget is how many more bytes may be spent on searches for a closing bracket, tag or quote that find none.
	searchBudget int
	// brackets holds the tokens of the [ that are still open.
	brackets []int
	// paragraph is true while the next line would continue the last block.
	paragraph, table bool
	// listIndent is the column of the content of the list that is open, if one is.
	listIndent int
	references bool
}

// Scan reads text, which has LF line ends.
func Scan(text string, dialect Dialect) (*Document, error) {
	s := scanner{Document: &Document{Text: text, Dialect: dialect}, searchBudget: 32*len(text) + 1<<20}
	s.Front = frontmatter(text, dialect)
	s.Tokens, s.Blocks = make([]Token, 0, len(text)/96), make([]Block, 0, len(text)/128)
	for at := s.Front.End; at < len(text); at++ {
		if at = s.line(at); s.searchBudget < 0 {
			return nil, ErrUnclosed
		}
	}
	s.linkReferences()
	return s.Document, nil
}

// linePrefix is the indent, the quote marks and the list markers before the content of a line, as in "  > 1. ".
type linePrefix struct {
	end, indent  int
	quoted, item bool
}

func (s *scanner) linePrefix(start int) linePrefix {
	text := s.Text
	m := linePrefix{end: skip(text, start, " \t")}
	m.indent = m.end - start + 3*strings.Count(text[start:m.end], "\t")
	for m.end < len(text) {
		next := m.end + 1
		switch c := text[m.end]; {
		case c == '>':
			m.quoted, m.end = true, skip(text, next, " \t")
			continue
		case isDigit(c):
			next = skip(text, m.end, "0123456789") + 1
			if next > len(text) || next-m.end > 10 || text[next-1] != '.' && text[next-1] != ')' {
				return m
			}
		case c != '-' && c != '*' && c != '+':
			return m
		}
		if next >= len(text) || text[next] != ' ' && text[next] != '\t' {
			return m
		}
		m.item, m.end = true, skip(text, next, " \t")
	}
	return m
}

var (
	definition = regexp.MustCompile(`^\[([^\]^][^\]]*)\]:[ \t]*\n?[ \t]*(?:<([^>\n]*)>|(\S+))(?:[ \t]+["'(].*["')])?[ \t]*(?:\n|$)`)
	customID   = regexp.MustCompile(`\s*\{\s*#([^}]+?)\s*\}$`)
)

// line scans the line at start. If a construct such as a code fence begins there, it scans all its lines. It returns the
// end of the last line that it scanned.
func (s *scanner) line(start int) int {
	m := s.linePrefix(start)
	end := lineEnd(s.Text, m.end)
	content := s.Text[m.end:end]
	continues, table := s.paragraph && !m.item, s.table
	s.paragraph, s.table = false, false
	if content == "" {
		return end
	}
	if s.Dialect == GitHub && !continues && m.indent >= s.listIndent+4 {
		s.Tokens = append(s.Tokens, Token{Kind: Fence, Span: Span{start, end}})
		return end
	}
	if m.item {
		s.listIndent = m.end - start
	} else if m.indent == 0 && !continues {
		s.listIndent = 0
	}
	switch {
	case opensFence(content):
		return s.fence(m, end)
	case s.Dialect == MDX && m.end == start && !continues && (strings.HasPrefix(content, "import ") || strings.HasPrefix(content, "export ")):
		end = s.statements(start)
		s.Tokens = append(s.Tokens, Token{Kind: ESM, Span: Span{start, end}})
		return end
	case headingLevel(content) > 0:
		return s.heading(m.end, end)
	case strings.Trim(content, "-=*_:| \t") == "":
		s.rule(strings.TrimSpace(content), end, continues && !table)
		s.table = s.table || table
		return end
	case content[0] == '[' && !continues && strings.Contains(content, "]:"):
		if at := definition.FindStringSubmatchIndex(s.Text[m.end:lineEnd(s.Text, min(end+1, len(s.Text)))]); at != nil {
			target := Span{m.end + max(at[4], at[6]), m.end + max(at[5], at[7])}
			end = lineEnd(s.Text, target.End)
			s.Tokens = append(s.Tokens, Token{Kind: Definition, Span: Span{m.end, end}, Name: s.Text[m.end+at[2] : m.end+at[3]], Target: target})
			s.references = true
			return end
		}
	}
	if !continues || table || m.quoted && !s.linePrefix(strings.LastIndexByte(s.Text[:s.Blocks[len(s.Blocks)-1].Start], '\n')+1).quoted {
		s.brackets = s.brackets[:0]
		s.Blocks = append(s.Blocks, Block{Span: Span{Start: m.end}, Row: table && !m.item})
	}
	first := len(s.Tokens)
	end = s.inline(m.end)
	block := &s.Blocks[len(s.Blocks)-1]
	block.End, s.table = end, block.Row
	// In MDX a line of tags and expressions is a block of its own, which an import or a definition may follow.
	s.paragraph = s.Dialect == GitHub || !s.onlyMarkup(m.end, end, s.Tokens[first:])
	return end
}

func (s *scanner) onlyMarkup(at, end int, tokens []Token) bool {
	for _, t := range tokens {
		if t.Start != at || t.Kind != Tag && t.Kind != Expr && t.Kind != Comment {
			return false
		}
		at = skip(s.Text, t.End, " \t")
	}
	return at == end && len(s.brackets) == 0
}

// rule handles a line of only punctuation. Under a paragraph, "===" or "---" makes that a heading, and "|---|" makes its
// last line the header of a table.
func (s *scanner) rule(content string, end int, underlines bool) {
	if !underlines {
		return
	}
	last := &s.Blocks[len(s.Blocks)-1]
	switch {
	case strings.Contains(content, "|") && strings.Contains(content, "-"):
		s.table = true
		if n := strings.LastIndexByte(s.At(last.Span), '\n'); n >= 0 {
			head := Block{Span: Span{s.linePrefix(last.Start + n + 1).end, last.End}, Row: true}
			last.End = last.Start + n
			s.Blocks = append(s.Blocks, head)
			return
		}
		last.Row = true
	case s.Text[last.End-1] == '>':
	case strings.Trim(content, "=") == "":
		last.Level, last.Whole = 1, Span{last.Start, end}
	case strings.Trim(content, "-") == "" && len(content) > 1:
		last.Level, last.Whole = 2, Span{last.Start, end}
	}
}

func headingLevel(content string) int {
	if content[0] != '#' {
		return 0
	}
	if n := runLength(content, 0); n <= 6 && (n == len(content) || content[n] == ' ' || content[n] == '\t') {
		return n
	}
	return 0
}

func (s *scanner) heading(start, end int) int {
	level := headingLevel(s.Text[start:end])
	block := Block{Level: level, Span: Span{Start: skip(s.Text, start+level, " \t")}}
	s.brackets = s.brackets[:0]
	end = s.inline(block.Start)
	title := strings.TrimRight(s.Text[block.Start:end], " \t")
	if open := strings.TrimRight(title, "#"); strings.HasSuffix(open, " ") {
		title = strings.TrimRight(open, " \t")
	}
	if s.Dialect == MDX && strings.HasSuffix(title, "}") {
		if id := customID.FindStringSubmatch(title); id != nil {
			block.ID, title = id[1], title[:len(title)-len(id[0])]
		}
	}
	block.End, block.Whole = block.Start+len(title), Span{start, end}
	s.Blocks = append(s.Blocks, block)
	return end
}

func opensFence(content string) bool {
	switch content[0] {
	case '~':
		return runLength(content, 0) >= 3
	case '`':
		return runLength(content, 0) >= 3 && !strings.Contains(content[runLength(content, 0):], "`")
	case '$':
		return strings.TrimSpace(content) == "$$"
	}
	return false
}

func (s *scanner) fence(m linePrefix, end int) int {
	text := s.Text
	mark := text[m.end : m.end+runLength(text, m.end)]
	for end < len(text) {
		start := end + 1
		at := skip(text, start, " \t")
		if m.quoted {
			if !strings.HasPrefix(text[at:], ">") {
				break
			}
			at = skip(text, at, " \t>")
		}
		end = lineEnd(text, at)
		indented := s.Dialect == GitHub && !m.quoted && at-start >= s.listIndent+4
		if !indented && strings.HasPrefix(text[at:], mark) && skip(text, at+runLength(text, at), " \t") == end {
			break
		}
	}
	s.Tokens = append(s.Tokens, Token{Kind: Fence, Span: Span{m.end, end}})
	return end
}

// interrupts reports whether the line at start ends a paragraph above it.
func (s *scanner) interrupts(start int) bool {
	m := s.linePrefix(start)
	content := s.Text[m.end:lineEnd(s.Text, m.end)]
	return content == "" || m.item || content[0] == '|' || opensFence(content) || headingLevel(content) > 0
}
