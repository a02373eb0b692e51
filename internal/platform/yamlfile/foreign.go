package yamlfile

import (
	"errors"
	"fmt"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// This file reads YAML that other tools define, such as a page's frontmatter. Any key is allowed there.

// Unmarshal decodes text into v by its json tags, and ignores the keys that v lacks.
func Unmarshal[T any](text string, v *T) error {
	root, err := parseForeign(text)
	if err != nil || root == nil {
		return err
	}
	return yaml.NodeToValue(root, v, yaml.AllowDuplicateMapKey())
}

// SyntaxError says why a text is not valid YAML.
type SyntaxError struct {
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// ErrNotMapping is the error of TopLevel for YAML that is a list or a single value.
var ErrNotMapping = errors.New("not a set of key: value lines")

// Mapping is the top level of a YAML text.
type Mapping struct {
	// Entries are in the order of the text, and include repeated keys.
	Entries []Entry
	// InBraces marks the form {a: 1, b: 2}, in which keys can share a line.
	InBraces bool
}

// Entry is one key. Value is empty for null, a list, a mapping or an alias.
type Entry struct {
	Key, Value string
	Line       int
}

// TopLevel lists the top-level keys of a text. Its error is a *SyntaxError or ErrNotMapping.
func TopLevel(text string) (Mapping, error) {
	root, err := parseForeign(text)
	if err != nil || root == nil {
		return Mapping{}, err
	}
	mapping, ok := unwrap(root).(*ast.MappingNode)
	if !ok {
		return Mapping{}, ErrNotMapping
	}
	top := Mapping{InBraces: mapping.IsFlowStyle}
	for _, entry := range mapping.Values {
		top.Entries = append(top.Entries, Entry{scalarText(entry.Key), scalarText(entry.Value), entry.Key.GetToken().Position.Line})
	}
	return top, nil
}

// parseForeign returns the first document, or nil if the text has none.
func parseForeign(text string) (ast.Node, error) {
	tokens := lexer.Tokenize(text)
	if err := checkForeign(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	var positioned yaml.Error
	switch {
	case errors.As(err, &positioned) && positioned.GetToken() != nil:
		return nil, &SyntaxError{positioned.GetToken().Position.Line, positioned.GetMessage()}
	case err != nil:
		return nil, &SyntaxError{1, err.Error()}
	}
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			return doc.Body, nil
		}
	}
	return nil, nil
}

// checkForeign finds two faults that the parser does not: an alias with no anchor, as in "title: **Bold**", and
// nesting so deep that parsing would take quadratic memory.
func checkForeign(tokens token.Tokens) error {
	const maxNesting = 256
	anchors, brackets, markers, line := map[string]bool{}, 0, 0, 0
	for _, t := range tokens {
		if t.Position.Line != line {
			line, markers = t.Position.Line, 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			markers++
		case token.AnchorType:
			if t.Next != nil {
				anchors[t.Next.Value] = true
			}
		case token.AliasType:
			if t.Next == nil || !anchors[t.Next.Value] {
				return &SyntaxError{line, "a value starts with *, but no such anchor exists; put it in quotes"}
			}
		}
		if brackets+markers > maxNesting {
			return &SyntaxError{line, fmt.Sprintf("nested deeper than the limit of %d", maxNesting)}
		}
	}
	return nil
}

// unwrap is the node without its anchor, its tag, or the "?" of an explicit key.
func unwrap(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.AnchorNode:
		return unwrap(n.Value)
	case *ast.TagNode:
		return unwrap(n.Value)
	case *ast.MappingKeyNode:
		return unwrap(n.Value)
	}
	return node
}

func scalarText(node ast.Node) string {
	switch n := unwrap(node).(type) {
	case *ast.NullNode, *ast.AliasNode:
	case *ast.LiteralNode:
		return n.Value.Value
	case ast.ScalarNode:
		return tokenText(n.GetToken())
	}
	return ""
}
