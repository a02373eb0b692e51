package site

import (
	"maps"
	"slices"
	"strings"
)

type translationKey struct {
	source *Page
	lang   string
}

// assignLanguages decides which pages are translations, and of what. A folder is a language's when the navigation
// says so, or when it has a language's name and mirrors an English page. Pages of the English navigation never are,
// so a section called "it" or "id" is safe.
func (s *Site) assignLanguages() {
	s.languages, s.translations = map[string]string{}, map[translationKey]*Page{}
	english, folders := map[*Page]bool{}, map[string]string{}
	for _, entry := range s.Entries {
		if page := s.PageAt(entry.Target); page != nil && entry.Lang == "" {
			english[page] = true
		}
	}
	for _, entry := range s.Entries {
		if entry.Lang == "" {
			continue
		}
		if page := s.PageAt(entry.Target); page != nil && !english[page] {
			page.Lang = entry.Lang
		}
		base, _, _ := strings.Cut(entry.Lang, "-")
		for _, name := range folderNames(Route(entry.Target)) {
			if code := LanguageCode(name); code == entry.Lang || code == base {
				folders[name] = entry.Lang
				break
			}
		}
	}
	for _, page := range s.Pages {
		if top, _, nested := strings.Cut(page.Path, "/"); nested && folders[top] == "" {
			// In mint.json the translations are versions, so the navigation does not tell them from English.
			if language, ok := FindLanguage(top); ok && (!english[page] || s.Config.Get("versions") != nil) && s.sourceOf(page, 0) != nil {
				folders[top] = language.Code
			}
		}
		// In a versioned site, v2/de/page is a translation if v2/en/page exists.
		if names := folderNames(page.Path); len(names) > 1 && folders[names[1]] == "" && !english[page] {
			if language, ok := FindLanguage(names[1]); ok && s.pages[strings.Replace(page.Path, "/"+names[1]+"/", "/en/", 1)] != nil {
				folders[names[1]] = language.Code
			}
		}
	}
	for _, page := range s.Pages {
		for i, name := range folderNames(page.Path) {
			if folders[name] == "" || page.Role != Served {
				continue
			}
			source := s.sourceOf(page, i)
			if english[page] && (source == nil || s.Config.Get("versions") == nil) || i > 0 && source == nil && page.Lang == "" {
				continue
			}
			page.Lang, page.Source = folders[name], source
			s.languages[page.Lang], s.translations[translationKey{source, page.Lang}] = name, page
			break
		}
	}
	for name, code := range folders {
		if s.languages[code] == "" {
			s.languages[code] = name
		}
	}
}

func folderNames(file string) []string {
	names := strings.Split(file, "/")
	return names[:len(names)-1]
}

// sourceOf is the page at the same path without the folder at an index, or with "en" in its place.
func (s *Site) sourceOf(page *Page, index int) *Page {
	names := strings.Split(page.Path, "/")
	names[index] = "en"
	for _, file := range []string{strings.Join(names, "/"), strings.Join(slices.Delete(names, index, index+1), "/")} {
		if source := s.pages[file]; source != nil && source != page && source.Role == Served {
			return source
		}
	}
	return nil
}

// Languages lists the codes of the languages that the site has, or that its navigation promises.
func (s *Site) Languages() []string { return slices.Sorted(maps.Keys(s.languages)) }

// Translation is the path of an English file's translation: where it is, or else where it would be written.
func (s *Site) Translation(source, code string) string {
	if page := s.pages[source]; page != nil && s.translations[translationKey{page, code}] != nil {
		return s.translations[translationKey{page, code}].Path
	}
	folder := code
	if name := s.languages[code]; name != "" {
		folder = name
	}
	if names := strings.Split(source, "/"); slices.Contains(names[:len(names)-1], "en") && slices.Index(names, "en") < 2 {
		names[slices.Index(names, "en")] = folder
		return strings.Join(names, "/")
	}
	return folder + "/" + source
}
