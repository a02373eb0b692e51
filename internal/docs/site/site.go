// Package site models a Mintlify tree: its files, pages, navigation and languages, and where a link leads.
package site

import (
	"context"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hookcanary/hookcanary/internal/docs/docsjson"
	"github.com/hookcanary/hookcanary/internal/docs/mdx"
)

// ReadmeFolder holds the translations of the repository's README.
const ReadmeFolder = "i18n"

// Role says what a Markdown file is to the site.
type Role int

const (
	// Served is a page with a URL.
	Served Role = iota
	// Snippet is shown only inside the pages that import it.
	Snippet
	// Readme is a translated README, which is read on GitHub.
	Readme
)

// Page is a Markdown file. It keeps a summary and not its text, so a large site needs little memory.
type Page struct {
	// Path is relative to the docs folder, with forward slashes.
	Path string
	Role Role
	// Lang is the code of its language, or empty for English. Source is the English page that it mirrors, if any.
	Lang   string
	Source *Page
	// InNav is true when the navigation lists it, and Hidden when its frontmatter hides it.
	InNav, Hidden bool
	// Endpoint marks a page with content that is generated from an API's description.
	Endpoint       bool
	HasFrontmatter bool
	// Problem says why the page or its frontmatter cannot be read.
	Problem     string
	ProblemLine int
	Refs        []Ref
	Importers   []*Page

	imports []string
	// anchors is the page's own ids. It is nil until a link needs it.
	anchors map[string]bool
}

// Ref is a target that a page or the config names.
type Ref struct {
	File   string
	Line   int
	Use    mdx.Use
	Target string
}

// Site is a loaded tree. It is not safe for concurrent use.
type Site struct {
	// Dir is the docs folder. Root is the repository round it or, outside one, its parent.
	Dir, Root string
	Config    *docsjson.Node
	// Pages is in the order of a walk.
	Pages []*Page
	// Entries is the pages that the navigation lists, and Refs the other targets that the config names.
	Entries []Entry
	Refs    []Ref

	files        map[string]bool
	pages        map[string]*Page
	folders      map[string]bool // those with a page in or under them
	unscanned    []string        // what Mintlify leaves out unless it is asked for
	languages    map[string]string
	translations map[translationKey]*Page
	redirects    redirects
	basePath     string // where the site is mounted, such as /docs
	apis         apis
}

// Load reads the tree in dir.
func Load(ctx context.Context, dir string) (*Site, error) {
	config, err := docsjson.Load(dir)
	if err != nil {
		return nil, err
	}
	s := &Site{Config: config, files: map[string]bool{}, pages: map[string]*Page{}, folders: map[string]bool{}}
	if s.Dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if s.Dir, err = filepath.EvalSymlinks(s.Dir); err != nil {
		return nil, err
	}
	s.Root = findRoot(s.Dir)
	s.readConfig()
	if err := s.walk(); err != nil {
		return nil, err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() error {
			for i := worker; i < len(s.Pages) && groupCtx.Err() == nil; i += workers {
				s.summarise(s.Pages[i])
			}
			return groupCtx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s.classify()
	return s, nil
}

// Abs is the path on disk of a path in the site.
func (s *Site) Abs(rel string) string { return filepath.Join(s.Dir, filepath.FromSlash(rel)) }

// Page is the Markdown file at a path, or nil.
func (s *Site) Page(rel string) *Page { return s.pages[rel] }

// English lists the served pages in the source language.
func (s *Site) English() []*Page {
	var pages []*Page
	for _, page := range s.Pages {
		if page.Role == Served && page.Lang == "" {
			pages = append(pages, page)
		}
	}
	return pages
}

// Scan reads a page afresh.
func (s *Site) Scan(page *Page) (*mdx.Document, error) {
	text, err := mdx.Read(s.Abs(page.Path))
	if err != nil {
		return nil, err
	}
	if page.Role == Readme {
		return mdx.Scan(text, mdx.GitHub)
	}
	return mdx.Scan(text, mdx.MDX)
}

func (s *Site) summarise(page *Page) {
	doc, err := s.Scan(page)
	if err != nil {
		page.Problem, page.ProblemLine = "the page cannot be read: "+err.Error(), 1
		return
	}
	front := doc.Front
	page.HasFrontmatter, page.Problem, page.ProblemLine = front.End > 0, front.Problem, front.ProblemLine
	if page.Problem == "" && front.Start > 0 {
		page.Problem, page.ProblemLine = "the frontmatter does not start on the first line, so Mintlify shows it as text", 1
	}
	page.Hidden = strings.EqualFold(front.Get("hidden"), "true")
	for _, key := range []string{"openapi", "openapi-schema", "asyncapi", "graphql", "api"} {
		page.Endpoint = page.Endpoint || front.Get(key) != ""
	}
	for _, ref := range doc.Refs() {
		if !IsExternal(ref.Target) {
			page.Refs = append(page.Refs, Ref{page.Path, doc.Line(ref.Start), ref.Use, strings.Clone(ref.Target)})
		}
		if ref.Target[0] == '#' && page.anchors == nil {
			page.anchors = anchorSet(doc)
		}
	}
}

func (s *Site) classify() {
	for _, entry := range s.Entries {
		if page := s.PageAt(entry.Target); page != nil {
			page.InNav = true
		}
	}
	for _, page := range s.Pages {
		for _, ref := range page.Refs {
			if ref.Use != mdx.Import {
				continue
			}
			file, _ := s.Imported(page.Path, ref.Target)
			page.imports = append(page.imports, file)
			if imported := s.pages[file]; imported != nil {
				if imported.Importers = append(imported.Importers, page); !imported.InNav {
					imported.Role = Snippet
				}
			}
		}
	}
	for _, page := range s.Pages {
		if page.Role == Snippet && page.InNav {
			page.Role = Served
		}
		if page.Role == Served {
			s.addFolders(page.Path)
		}
	}
	s.assignLanguages()
}

func (s *Site) addFolders(route string) {
	for dir := path.Dir(route); !s.folders[dir]; dir = path.Dir(dir) {
		s.folders[dir] = true
	}
}
