package translate

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/mdx"
	"github.com/hookcanary/hookcanary/internal/docs/prose"
)

// An entry remembers this many of the outputs before its own.
const maxSuperseded = 16

// draft is a source with its prose marked, and with the edits that its markup needs in another folder and language.
type draft struct {
	*prose.Page
	edits []prose.Edit
	hash  string
}

func (r *run) draft(j job) (draft, error) {
	text, err := mdx.Read(j.from)
	if err != nil {
		return draft{}, err
	}
	dialect := mdx.MDX
	if j.page == nil {
		dialect = mdx.GitHub
	}
	doc, err := mdx.Scan(text, dialect)
	if err != nil {
		return draft{}, err
	}
	d := draft{hash: cache.Hash(text), edits: keepAnchors(doc)}
	if d.Page, err = prose.Split(doc); err != nil {
		return draft{}, err
	}
	if doc.Front.Start > 0 {
		d.edits = append(d.edits, prose.Edit{Span: mdx.Span{End: doc.Front.Start}})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if j.page == nil {
		d.edits = append(d.edits, r.readmeEdits(doc, j)...)
	} else {
		d.edits = append(d.edits, r.localise(doc, j)...)
	}
	return d, nil
}

func (r *run) translate(ctx context.Context, j job) error {
	d, err := r.draft(j)
	if err != nil {
		return err
	}
	a := r.asker(j.Key, j.language, j.force)
	a.verify = func(sections cache.Sections) error {
		_, err := d.Render(sections, d.edits)
		return err
	}
	if err := a.complete(ctx, d.Sections); err != nil {
		return err
	}
	text, err := d.Render(a.known, d.edits)
	if err != nil {
		// Each section passed alone, so none can be blamed, and all are asked for again next time.
		return errors.Join(err, r.cache.SaveSections(j.Key, nil))
	}
	current := cache.Sections{}
	for _, section := range d.Sections {
		current[section.Hash] = a.known[section.Hash]
	}
	if len(current) < len(a.known) {
		if err := r.cache.SaveSections(j.Key, current); err != nil {
			return err
		}
	}
	entry, _ := r.cache.Get(j.Key)
	entry.SourceHash, entry.TargetLang, entry.TranslatedAt = d.hash, j.Lang, time.Now().UTC().Format(cache.TimeFormat)
	entry.InputTokens, entry.OutputTokens = a.used.InputTokens, a.used.OutputTokens
	return r.publish(j.Key, entry, j.output, text)
}

// publish writes an output and then its entry, so that a kill between the two leaves a miss and never a false hit.
func (r *run) publish(key cache.Key, entry cache.Entry, output, text string) error {
	older := append(slices.Clone(entry.Superseded), entry.OutputHash)
	if onDisk, err := cache.HashFile(r.tree.Abs(output)); err == nil {
		older = append(slices.DeleteFunc(older, func(hash string) bool { return hash == onDisk }), onDisk)
	}
	entry.OutputHash = cache.Hash(text)
	older = slices.DeleteFunc(older, func(hash string) bool { return hash == "" || hash == entry.OutputHash })
	entry.Superseded = older[max(0, len(older)-maxSuperseded):]
	if err := r.write(output, text); err != nil {
		return err
	}
	return r.cache.Put(key, entry)
}

// write replaces a file of the docs atomically. It follows no link out of the repository.
func (r *run) write(name, text string) error {
	file := r.tree.Abs(name)
	existing := file
	for _, err := os.Lstat(existing); err != nil && existing != r.tree.Dir; _, err = os.Lstat(existing) {
		existing = filepath.Dir(existing)
	}
	resolved, inside := r.tree.Inside(existing)
	if !inside {
		return fmt.Errorf("%s is behind a link that leads out of the repository", name)
	}
	if old, err := os.ReadFile(file); err == nil && strings.Contains(string(old), "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if existing == file && strings.HasSuffix(name, ".json") {
		file = resolved
	} else if info, err := os.Lstat(file); err == nil && info.Mode()&os.ModeSymlink != 0 {
		// A link to the English page stands in for a translation; writing through it would replace the source.
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	if folder, _ := r.tree.Inside(filepath.Dir(file)); folder != "" && folder != filepath.Dir(file) {
		return fmt.Errorf("%s is in a folder that is a link, so writing it could replace another page", name)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return atomicwriter.WriteFile(file, []byte(text), 0o644)
}

// keepAnchors pins each id that comes from a title to its English form, so that a fragment works in every language.
func keepAnchors(doc *mdx.Document) []prose.Edit {
	ids := map[int]string{}
	for _, anchor := range doc.Anchors() {
		if anchor.Derived && anchor.ID != "" && ids[anchor.At] == "" {
			ids[anchor.At] = anchor.ID
		}
	}
	var edits []prose.Edit
	insert := func(at int, text string) {
		edits = append(edits, prose.Edit{Span: mdx.Span{Start: at, End: at}, Text: text})
	}
	for _, block := range doc.Blocks {
		id := ids[block.Start]
		if block.Level == 0 || id == "" {
			continue
		}
		delete(ids, block.Start)
		margin := doc.Text[strings.LastIndexByte(doc.Text[:block.Whole.Start], '\n')+1 : block.Whole.Start]
		after := mdx.Span{Start: block.End, End: block.Whole.End}
		switch {
		case doc.Dialect == mdx.GitHub:
			insert(block.Start, `<a id="`+html.EscapeString(id)+`"></a>`)
		// Mintlify reads {#id} only after # marks near the margin, and drops some characters from it.
		case len(margin) < 4 && strings.Trim(margin, " ") == "" && block.Whole.Start < block.Start && !strings.ContainsAny(id, "&<>"):
			edits = append(edits, prose.Edit{Span: after, Text: " {#" + id + "}"})
		default:
			edits = append(edits,
				prose.Edit{Span: mdx.Span{Start: block.Whole.Start, End: block.Start}, Text: fmt.Sprintf(`<h%d id="%s">`, block.Level, html.EscapeString(id))},
				prose.Edit{Span: after, Text: fmt.Sprintf("</h%d>", block.Level)})
		}
	}
	for _, t := range doc.Tokens {
		_, titled := t.Attr("title")
		heading := t.Name == "Heading" || len(t.Name) == 2 && t.Name[0] == 'h'
		if _, has := t.Attr("id"); t.Kind == mdx.Tag && ids[t.Start] != "" && !has && (titled || heading) {
			end := len(strings.TrimRight(strings.TrimSuffix(doc.Text[:t.End-1], "/"), " \t\n"))
			insert(end, ` id="`+html.EscapeString(ids[t.Start])+`"`)
		}
	}
	return edits
}
