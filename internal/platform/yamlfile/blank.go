package yamlfile

import (
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// Blanks lists the paths of the keys that have no value, which decoding passes over.
func (s Source) Blanks() (paths []string) {
	if s.root == nil {
		return nil
	}
	for _, node := range ast.Filter(ast.MappingValueType, s.root) {
		if entry, ok := node.(*ast.MappingValueNode); ok && entry.Value.Type() == ast.NullType {
			paths = append(paths, strings.TrimPrefix(entry.Key.GetPath(), "$."))
		}
	}
	return paths
}

// Keys lists the file's top-level keys, in small letters. A file with nothing but comments has none.
func (s Source) Keys() (keys []string) {
	if mapping, ok := s.root.(ast.MapNode); ok {
		for entries := mapping.MapRange(); entries.Next(); {
			keys = append(keys, strings.ToLower(entries.Key().GetToken().Value))
		}
	}
	return keys
}
