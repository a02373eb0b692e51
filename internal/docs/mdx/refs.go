package mdx

import (
	"html"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Use says what a page does with a target.
type Use uint8

// The uses of a target.
const (
	Link Use = iota
	Asset
	Import
)

// Ref is a place where a page names another page or a file.
type Ref struct {
	Span
	Use Use
	// Target is the text of the span, with its escapes undone.
	Target string
}

var (
	importFrom = regexp.MustCompile(`(?m)^(?:import\s+(?:[^;'"]*?from\s*)?|export\s*(?:\{[^}]*\}|\*)\s*from\s*)["']([^"'\n]+)["']`)
	escape     = regexp.MustCompile(`\\([[:punct:]])`)
	candidate  = regexp.MustCompile(`(?:^|,)\s*([^\s,](?:\S*[^\s,])?)`)
	media      = []string{".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".ico", ".mp4", ".webm", ".mov", ".mp3"}
)

// IsMedia reports whether a path is that of a picture, a film or a sound.
func IsMedia(target string) bool { return slices.Contains(media, strings.ToLower(path.Ext(target))) }

func unescape(text string) string {
	if strings.Contains(text, `\`) {
		text = escape.ReplaceAllString(text, "$1")
	}
	return html.UnescapeString(text)
}

// Refs lists what the page refers to, in order. Code and comments refer to nothing.
func (d *Document) Refs() []Ref {
	var refs []Ref
	add := func(use Use, at Span) {
		if target := strings.TrimSpace(unescape(d.At(at))); target != "" {
			refs = append(refs, Ref{at, use, target})
		}
	}
	for _, t := range d.Tokens {
		switch {
		case t.Kind == LinkClose || t.Kind == Definition && t.Used:
			if t.Image {
				add(Asset, t.Target)
			} else {
				add(Link, t.Target)
			}
		case t.Kind == ESM:
			for _, at := range importFrom.FindAllStringSubmatchIndex(d.At(t.Span), -1) {
				add(Import, Span{t.Start + at[2], t.Start + at[3]})
			}
		case t.Kind == Tag:
			for _, attr := range t.Attrs {
				d.attributeRefs(t, attr, add)
			}
		}
	}
	return refs
}

func (d *Document) attributeRefs(t Token, attr Attr, add func(Use, Span)) {
	value := d.At(attr.Value)
	switch attr.Name {
	case "href":
		if t.Name == "use" || t.Name == "image" || t.Name == "link" {
			add(Asset, attr.Value)
		} else {
			add(Link, attr.Value)
		}
	case "src", "poster", "img":
		// A component of the site's own may give these names any meaning, and may build a path from the value.
		if t.Name == strings.ToLower(t.Name) || t.Name == "Card" || strings.HasPrefix(value, "/") || strings.HasPrefix(value, ".") {
			add(Asset, attr.Value)
		}
	case "icon", "image":
		// An icon is more often a name from an icon library.
		if IsMedia(value) && strings.Contains(value, "/") {
			add(Asset, attr.Value)
		}
	case "srcSet", "srcset":
		for _, at := range candidate.FindAllStringSubmatchIndex(value, -1) {
			add(Asset, Span{attr.Value.Start + at[2], attr.Value.Start + at[3]})
		}
	case "file":
		if t.Name == "Snippet" {
			add(Import, attr.Value)
		}
	}
}
