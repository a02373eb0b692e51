// Package docsjson parses docs.json or mint.json, and the files that it includes with $ref, into a tree that keeps the
// position of each value. So a finding has a line number, and an edit changes only the bytes that it must.
package docsjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

const (
	maxDepth = 128
	maxNodes = 2_000_000
)

// Kind is the type of a value.
type Kind int

// The kinds of value. Other is a number, a boolean or null.
const (
	Other Kind = iota
	String
	Array
	Object
)

// File is one JSON file of the site.
type File struct {
	// Name is relative to the docs folder.
	Name, Text string
	newlines   []int
}

// Place is where a value is written.
type Place struct {
	File       *File
	Start, End int
}

// Line is the line on which the value starts.
func (p Place) Line() int {
	line, _ := slices.BinarySearch(p.File.newlines, p.Start)
	return line + 1
}

// Raw is the value as it is written.
func (p Place) Raw() string { return p.File.Text[p.Start:p.End] }

// Node is a JSON value. Its methods accept a nil node.
type Node struct {
	Kind Kind
	// Key is its name in the object that holds it.
	Key string
	// Value is a string's text, or the JSON of any Other.
	Value    string
	Children []*Node
	// Place is where the value is written, and Slot is its position in its parent. For {"$ref": "a.json"}, Slot is that
	// object, and Place is the content of a.json. Otherwise the two are equal.
	Place
	Slot Place

	duplicates []DuplicateKey
}

// DuplicateKey is a key that an object has more than once. As in JavaScript, the last value counts.
type DuplicateKey struct {
	File, Key string
	// Line is that of the later value, and Ignored that of the value that it replaces.
	Line, Ignored int
}

func (d DuplicateKey) String() string {
	return fmt.Sprintf("the key %q appears twice, so its value on line %d is ignored; remove one", d.Key, d.Ignored)
}

// DuplicateKeys lists the repeated keys in the node and everything in it.
func (n *Node) DuplicateKeys() []DuplicateKey {
	var all []DuplicateKey
	n.Walk(func(n *Node) { all = append(all, n.duplicates...) })
	return all
}

// Get is an object's member, or nil.
func (n *Node) Get(key string) *Node {
	for _, child := range n.Items() {
		if child.Key == key {
			return child
		}
	}
	return nil
}

// Items is the members of an array or an object.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return n.Children
}

// Is reports whether the node is of this kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Text is a scalar's value, or empty.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.Value
}

// Walk visits the node and everything in it.
func (n *Node) Walk(visit func(*Node)) {
	if n != nil {
		visit(n)
	}
	for _, child := range n.Items() {
		child.Walk(visit)
	}
}

// Name is the name of the folder's config file, or empty if it has none.
func Name(dir string) string {
	for _, name := range []string{"docs.json", "mint.json"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return name
		}
	}
	return ""
}

// Load reads the folder's config. Its errors are usage errors.
func Load(dir string) (*Node, error) {
	name := Name(dir)
	if name == "" {
		return nil, usage.Errorf("%s has no docs.json or mint.json; name the folder that holds one", dir)
	}
	l := loader{dir: dir}
	root, err := l.file(name, 0)
	if err == nil && !root.Is(Object) {
		err = usage.Errorf("%s: expected a JSON object", filepath.Join(dir, name))
	}
	return root, err
}

type loader struct {
	dir   string
	open  []string
	nodes int
}

func (l *loader) errorf(at Place, format string, args ...any) error {
	return usage.Errorf("%s:%d: %w", filepath.Join(l.dir, at.File.Name), at.Line(), usage.Errorf(format, args...))
}

func (l *loader) file(name string, depth int) (*Node, error) {
	text, err := disk.ReadText(filepath.Join(l.dir, name))
	if err != nil {
		return nil, err
	}
	file := &File{Name: name, Text: text}
	for at := range len(text) {
		if text[at] == '\n' {
			file.newlines = append(file.newlines, at)
		}
	}
	if !json.Valid([]byte(text)) {
		at, syntax := Place{File: file}, new(json.SyntaxError)
		if errors.As(json.Unmarshal([]byte(text), new(json.RawMessage)), &syntax) {
			at.Start = int(syntax.Offset) - 1
		}
		return nil, l.errorf(at, "not valid JSON (which allows no comments and no trailing commas): %w", syntax)
	}
	l.open = append(l.open, name)
	defer func() { l.open = l.open[:len(l.open)-1] }()
	value := gjson.Parse(text)
	value.Raw = strings.TrimSpace(value.Raw)
	return l.node(file, value, depth)
}

func (l *loader) node(file *File, value gjson.Result, depth int) (n *Node, err error) {
	at := Place{file, value.Index, value.Index + len(value.Raw)}
	if l.nodes++; depth > maxDepth || l.nodes > maxNodes {
		return nil, l.errorf(at, "past the limit of %d levels of nesting or %d values", maxDepth, maxNodes)
	}
	n = &Node{Place: at, Slot: at}
	switch {
	case value.Type == gjson.String:
		n.Kind, n.Value = String, value.Str
		return n, nil
	case value.IsArray():
		n.Kind = Array
	case value.IsObject():
		n.Kind = Object
	default:
		n.Value = value.Raw
		return n, nil
	}
	indexOf := map[string]int{}
	value.ForEach(func(key, member gjson.Result) bool {
		var child *Node
		if child, err = l.node(file, member, depth+1); err != nil {
			return false
		}
		child.Key = key.Str
		if i, repeated := indexOf[child.Key]; repeated && n.Kind == Object {
			n.duplicates = append(n.duplicates, DuplicateKey{file.Name, child.Key, child.Slot.Line(), n.Children[i].Slot.Line()})
			n.Children[i] = child
		} else {
			indexOf[child.Key], n.Children = len(n.Children), append(n.Children, child)
		}
		return true
	})
	if ref := n.Get("$ref"); err == nil && ref.Is(String) {
		return l.follow(n, ref, depth)
	}
	return n, err
}

func (l *loader) follow(holder, ref *Node, depth int) (*Node, error) {
	name := path.Join(path.Dir(ref.File.Name), ref.Value)
	if !filepath.IsLocal(name) {
		return nil, l.errorf(ref.Place, "$ref %q leads out of the docs folder", ref.Value)
	}
	if slices.Contains(l.open, name) {
		return nil, l.errorf(ref.Place, "$ref %q makes a cycle: %s", ref.Value, strings.Join(append(l.open, name), " > "))
	}
	if _, err := os.Stat(filepath.Join(l.dir, name)); err != nil {
		return nil, l.errorf(ref.Place, "$ref %q: %w", ref.Value, err)
	}
	target, err := l.file(name, depth+1)
	if err != nil {
		return nil, err
	}
	target.Slot, target.duplicates = holder.Place, append(target.duplicates, holder.duplicates...)
	for _, sibling := range holder.Children {
		if target.Kind != Object || sibling == ref {
			continue
		}
		if i := slices.Index(target.Children, target.Get(sibling.Key)); i >= 0 {
			target.Children[i] = sibling
		} else {
			target.Children = append(target.Children, sibling)
		}
	}
	return target, nil
}
