package translate

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/mdx"
	"github.com/hookcanary/hookcanary/internal/docs/prose"
	"github.com/hookcanary/hookcanary/internal/docs/site"
)

var (
	voidTags          = []string{"img", "br", "hr", "source", "input", "wbr", "col", "track"}
	languageLinksLine = regexp.MustCompile(`(?m)^\[English\]\(.*$`)
	notInMDX          = regexp.MustCompile(`\\.|[{<]`)
)

// readmeEdits fits the README to its new folder, and gives it a notice, links to the other languages and a direction.
func (r *run) readmeEdits(doc *mdx.Document, j task) []prose.Edit {
	at := func(offset int) mdx.Span { return mdx.Span{Start: offset, End: offset} }
	head := "> " + j.language.Notice + "\n\n" + r.languageLinks(j.Lang, r.Languages) + "\n\n---\n\n"
	var edits []prose.Edit
	if j.language.RTL {
		head = "<div dir=\"rtl\">\n\n" + head
		for _, t := range doc.Tokens {
			if t.Kind == mdx.Fence && (t.Start == 0 || doc.Text[t.Start-1] == '\n') && !isIndented(doc, t) {
				edits = append(edits, prose.Edit{Span: at(t.Start), Text: "\n<div dir=\"ltr\">\n\n"}, prose.Edit{Span: at(t.End), Text: "\n\n</div>\n"})
			}
		}
		edits = append(edits, prose.Edit{Span: at(len(doc.Text)), Text: "\n\n</div>\n"})
	}
	edits = slices.Insert(edits, 0, prose.Edit{Span: at(doc.Front.End), Text: head})
	for _, ref := range doc.Refs() {
		if file := site.Split(ref.Target).Path; file != "" && !strings.HasPrefix(file, "/") && !site.IsExternal(ref.Target) {
			rebased := relative(r.tree.Abs(site.ReadmeFolder), filepath.Join(filepath.Dir(j.from), file))
			edits = append(edits, prose.Edit{Span: ref.Span, Text: rebased + suffix(doc.At(ref.Span))})
		}
	}
	return append(edits, editsForMDX(doc)...)
}

// languageLinks is the line of links at the top of a README: to English, and to each language that exists or is in
// expected.
func (r *run) languageLinks(code string, expected []site.Language) string {
	links := []string{"[English](" + relative(r.tree.Abs(site.ReadmeFolder), r.tree.Readme()) + ")"}
	for _, language := range site.AllLanguages() {
		_, err := os.Stat(r.tree.Abs(ReadmePath(language.Code)))
		if language.Code == code {
			links = append(links, "**"+language.Native+"**")
		} else if err == nil || slices.Contains(expected, language) {
			links = append(links, "["+language.Native+"](./README."+language.Code+".md)")
		}
	}
	return strings.Join(links, " · ")
}

// updateLanguageLinks rewrites that line in one language's README, so that it lists the translations that exist.
func (r *run) updateLanguageLinks(code string) error {
	return r.editOutput(cache.Key{Source: cache.Readme, Lang: code}, ReadmePath(code), func(text string) string {
		at := languageLinksLine.FindStringIndex(text)
		if at == nil {
			return text
		}
		return text[:at[0]] + r.languageLinks(code, nil) + text[at[1]:]
	})
}

func isIndented(doc *mdx.Document, t mdx.Token) bool {
	return t.Kind == mdx.Fence && strings.IndexByte("`~$", doc.Text[t.Start]) < 0
}

// editsForMDX rewrites what GitHub allows and MDX does not, such as <br> and indented code. The translated README is in
// the docs folder, so Mintlify parses it too.
func editsForMDX(doc *mdx.Document) []prose.Edit {
	var edits []prose.Edit
	edit := func(start, end int, text string) {
		edits = append(edits, prose.Edit{Span: mdx.Span{Start: start, End: end}, Text: text})
	}
	for i := 0; i < len(doc.Tokens); i++ {
		switch t := doc.Tokens[i]; {
		case t.Kind == mdx.Comment:
			edit(t.Start, t.End, "")
		case t.Kind == mdx.Autolink:
			address := doc.Text[t.Start+1 : t.End-1]
			if strings.Contains(address, ":") {
				edit(t.Start, t.End, "["+address+"]("+address+")")
			} else {
				edit(t.Start, t.End, "["+address+"](mailto:"+address+")")
			}
		case isIndented(doc, t):
			for i+1 < len(doc.Tokens) && isIndented(doc, doc.Tokens[i+1]) && strings.TrimSpace(doc.Text[t.End:doc.Tokens[i+1].Start]) == "" {
				i, t.End = i+1, doc.Tokens[i+1].End
			}
			edit(t.Start, t.End, fenced(doc.At(t.Span)))
		case t.Kind == mdx.Tag:
			for _, attr := range t.Attrs {
				if attr.Value.End > 0 && strings.IndexByte(`"'`, doc.Text[attr.Value.Start-1]) < 0 {
					edit(attr.Value.Start, attr.Value.Start, `"`)
					edit(attr.Value.End, attr.Value.End, `"`)
				}
			}
			if slices.Contains(voidTags, t.Name) && !t.Empty && !t.Closing {
				edit(t.End-1, t.End, " />")
			}
		}
	}
	for _, block := range doc.Blocks {
		at := block.Start
		for _, t := range append(slices.Clone(doc.Within(block.Span)), mdx.Token{Span: mdx.Span{Start: block.End}}) {
			for _, found := range notInMDX.FindAllStringIndex(doc.Text[at:max(at, t.Start)], -1) {
				if entity := map[byte]string{'{': "&#123;", '<': "&lt;"}[doc.Text[at+found[0]]]; entity != "" {
					edit(at+found[0], at+found[1], entity)
				}
			}
			at = t.End
		}
	}
	return edits
}

// fenced turns indented code into a fence.
func fenced(code string) string {
	lines := strings.Split(code, "\n")
	for i, line := range lines {
		if rest, ok := strings.CutPrefix(line, "\t"); ok {
			lines[i] = rest
		} else {
			lines[i] = strings.TrimPrefix(line, "    ")
		}
	}
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	margin := strings.Repeat(" ", len(lines[0])-len(strings.TrimLeft(lines[0], " ")))
	return margin + fence + "\n" + strings.Join(lines, "\n") + "\n" + margin + fence
}
