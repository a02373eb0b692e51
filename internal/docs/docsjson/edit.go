package docsjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Equal reports whether two values are the same, with their keys in the same order, however they are written.
func Equal(a, b *Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value &&
		slices.EqualFunc(a.Children, b.Children, func(x, y *Node) bool { return x.Key == y.Key && Equal(x, y) })
}

// Edits collects changes to the files of one config. No two may overlap.
type Edits struct {
	splices []splice
}

type splice struct {
	Place
	text string
}

// Replace puts a new value where an old one is written, which may be a $ref's file. Nodes of the old tree that
// the new value holds keep their own spelling, and their $ref.
func (e *Edits) Replace(old, value *Node) {
	e.splices = append(e.splices, splice{old.Place, format(old.Place, value)})
}

// Append adds values to the end of an array that is not empty.
func (e *Edits) Append(array *Node, values []*Node) {
	last := array.Children[len(array.Children)-1].Slot
	text := ""
	for _, value := range values {
		text += ",\n" + last.indent() + format(last, value)
	}
	e.splices = append(e.splices, splice{Place{last.File, last.End, last.End}, text})
}

// Remove deletes member i of an array, and its comma. kept is the index of a member that is not being removed, which
// decides whether the comma before or after goes.
func (e *Edits) Remove(array *Node, i, kept int) {
	at := array.Children[i].Slot
	if i > kept {
		at.Start = array.Children[i-1].Slot.End
	} else {
		at.End = array.Children[i+1].Slot.Start
	}
	e.splices = append(e.splices, splice{Place: at})
}

// Files is the new text of each file that has changed, by name.
func (e *Edits) Files() map[string]string {
	slices.SortStableFunc(e.splices, func(a, b splice) int { return b.Start - a.Start })
	texts := map[string]string{}
	for _, s := range slices.CompactFunc(e.splices, func(a, b splice) bool { return a.File.Name == b.File.Name && a.Start == b.Start && a.End == b.End }) {
		text, ok := texts[s.File.Name]
		if !ok {
			text = s.File.Text
		}
		if s.Raw() != s.text {
			texts[s.File.Name] = text[:s.Start] + s.text + text[s.End:]
		}
	}
	return texts
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func (p Place) indent() string {
	return indentOf(p.File.Text[strings.LastIndexByte(p.File.Text[:p.Start], '\n')+1:])
}

// format writes a value to stand at a place, indented as the file is.
func format(at Place, value *Node) string {
	step := "  "
	for line := range strings.Lines(at.File.Text) {
		if indent := indentOf(line); indent != "" && strings.TrimSpace(line) != "" {
			step = indent
			break
		}
	}
	var compact, out bytes.Buffer
	encode(&compact, value, at.File, true)
	// What encode writes is JSON, so this cannot fail.
	_ = json.Indent(&out, compact.Bytes(), at.indent(), step)
	return strings.TrimSpace(out.String())
}

func encode(out *bytes.Buffer, n *Node, file *File, top bool) {
	quote := func(text string) {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(text)
	}
	switch {
	case n.Slot.File == file && !top:
		out.WriteString(n.Slot.Raw())
	case n.Kind == Other:
		out.WriteString(n.Value)
	case n.Kind == String:
		quote(n.Value)
	default:
		brackets := map[Kind]string{Array: "[]", Object: "{}"}[n.Kind]
		out.WriteByte(brackets[0])
		for i, child := range n.Children {
			if i > 0 {
				out.WriteByte(',')
			}
			if n.Kind == Object {
				quote(child.Key)
				out.WriteByte(':')
			}
			encode(out, child, file, false)
		}
		out.WriteByte(brackets[1])
	}
}
