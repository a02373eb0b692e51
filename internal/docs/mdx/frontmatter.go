package mdx

import (
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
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

var (
	keyLine   = regexp.MustCompile(`^\s*["']?[A-Za-z][\w:-]*["']?:\s`)
	yamlPlace = regexp.MustCompile(`^yaml: (?:line \d+: )?`)
)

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

func (f *Frontmatter) parse(text string, starts []int) {
	fail := func(line int, problem string) {
		f.Fields, f.Problem, f.ProblemLine = nil, problem, strings.Count(text[:starts[0]], "\n")+max(line, 1)
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text[starts[0]:starts[len(starts)-1]]), &root); err != nil {
		// The parser names the line on which the mapping starts, so look for the first that brings the error about.
		line := sort.Search(len(starts), func(n int) bool {
			early := yaml.Unmarshal([]byte(text[starts[0]:starts[n]]), new(yaml.Node))
			return early != nil && yamlPlace.ReplaceAllString(early.Error(), "") == yamlPlace.ReplaceAllString(err.Error(), "")
		})
		fail(line, "the frontmatter is not valid YAML: "+yamlPlace.ReplaceAllString(err.Error(), ""))
		return
	}
	if len(root.Content) == 0 {
		return
	}
	keys := root.Content[0]
	if keys.Kind != yaml.MappingNode {
		fail(1, "the frontmatter is not a set of key: value lines")
		return
	}
	seen := make(map[string]bool, len(keys.Content)/2)
	for i := 0; i < len(keys.Content); i += 2 {
		key, next := keys.Content[i], len(starts)
		if seen[key.Value] {
			fail(key.Line, "the frontmatter has the key "+strconv.Quote(key.Value)+" twice")
			return
		}
		seen[key.Value] = true
		if i+2 < len(keys.Content) {
			next = min(keys.Content[i+2].Line, next)
		}
		field := Field{Key: key.Value}
		if value := keys.Content[i+1]; value.Kind == yaml.ScalarNode && value.Tag != "!!null" {
			field.Value = value.Value
		}
		if keys.Style != yaml.FlowStyle && key.Line < next {
			// Blank lines and comments before the next key are not part of this one.
			for next-1 > key.Line && strings.IndexByte("#\n", text[starts[next-2]]) >= 0 {
				next--
			}
			field.Span = Span{skip(text, starts[key.Line-1], " "), starts[next-1] - 1}
		}
		f.Fields = append(f.Fields, field)
	}
}
