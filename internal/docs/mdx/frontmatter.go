package mdx

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
)

// Frontmatter is the YAML at the top of a page. Its span is empty when there is none.
type Frontmatter struct {
	Span
	Fields []Field
	// Problem says why it cannot be read, and ProblemLine where.
	Problem     string
	ProblemLine int
}

// Field is one key of the frontmatter.
type Field struct {
	Key string
	// Value is empty unless it is a scalar.
	Value string
	// Span covers the key and its value. It is the zero Span when keys share a line.
	Span
}

// Get is the value of a key, or empty.
func (f Frontmatter) Get(key string) string {
	for _, field := range f.Fields {
		if field.Key == key {
			return field.Value
		}
	}
	return ""
}

var keyLine = regexp.MustCompile(`^\s*["']?[A-Za-z][\w:-]*["']?:\s`)

func isDelimiter(text string, at int) bool {
	return strings.TrimRight(text[at:lineEnd(text, at)], " \t") == "---"
}

func frontmatter(text string, dialect Dialect) Frontmatter {
	start := skip(text, 0, " \t\n")
	if !isDelimiter(text, start) {
		return Frontmatter{}
	}
	// starts holds the offset of each line of YAML, and then that of the closing line.
	var starts []int
	for at := lineEnd(text, start) + 1; at < len(text); at = lineEnd(text, at) + 1 {
		if starts = append(starts, at); !isDelimiter(text, at) {
			continue
		}
		f := Frontmatter{Span: Span{start, min(lineEnd(text, at)+1, len(text))}}
		if start > 0 && !keyLine.MatchString(text[starts[0]:]) {
			return Frontmatter{}
		}
		if strings.TrimSpace(text[starts[0]:at]) == "" && keyLine.MatchString(text[f.End:]) {
			f.Problem, f.ProblemLine = "the page starts with two --- lines, so its frontmatter is shown as text", len(starts)+1
			return f
		}
		f.parse(text, starts)
		if f.Problem != "" && dialect == GitHub {
			return Frontmatter{}
		}
		return f
	}
	if dialect == MDX && len(starts) > 0 && keyLine.MatchString(text[starts[0]:]) {
		return Frontmatter{Problem: "the frontmatter has no closing --- line", ProblemLine: 1}
	}
	return Frontmatter{}
}

// parse reads the fields. starts holds the offset of each line of YAML, and then that of the closing --- line.
func (f *Frontmatter) parse(text string, starts []int) {
	fail := func(line int, problem string) {
		f.Fields, f.Problem, f.ProblemLine = nil, problem, strings.Count(text[:starts[0]], "\n")+min(max(line, 1), len(starts))
	}
	top, err := yamlfile.TopLevel(text[starts[0]:starts[len(starts)-1]])
	if syntax := new(yamlfile.SyntaxError); errors.As(err, &syntax) {
		fail(syntax.Line, "the frontmatter is not valid YAML: "+syntax.Message)
		return
	} else if err != nil {
		fail(1, "the frontmatter is "+err.Error())
		return
	}
	seen := make(map[string]bool, len(top.Entries))
	for i, entry := range top.Entries {
		if seen[entry.Key] {
			fail(entry.Line, "the frontmatter has the key "+strconv.Quote(entry.Key)+" twice")
			return
		}
		seen[entry.Key] = true
		next := len(starts)
		if i+1 < len(top.Entries) {
			next = min(top.Entries[i+1].Line, next)
		}
		field := Field{Key: entry.Key, Value: entry.Value}
		if !top.InBraces && entry.Line < next {
			// Blank lines and comments before the next key are not part of this one.
			for next-1 > entry.Line && strings.IndexByte("#\n", text[starts[next-2]]) >= 0 {
				next--
			}
			field.Span = Span{skip(text, starts[entry.Line-1], " "), starts[next-1] - 1}
		}
		f.Fields = append(f.Fields, field)
	}
}
