package translate

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/docs/audit"
	"github.com/hookcanary/hookcanary/internal/docs/gateway"
	"github.com/hookcanary/hookcanary/internal/docs/gateway/gatewaytest"
	"github.com/hookcanary/hookcanary/internal/docs/site"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
)

type files = map[string]string

// fixture is a repository with its docs in docs/, and a gateway.
type fixture struct {
	t       *testing.T
	root    string
	gateway *gatewaytest.Gateway
	Options
}

func newFixture(t *testing.T, codes string, tree files) *fixture {
	f := &fixture{t: t, root: gittest.Write(t, t.TempDir(), tree), gateway: gatewaytest.New(t)}
	for name, value := range f.gateway.Env() {
		t.Setenv(name, value)
	}
	languages, err := site.ParseLanguages("test", codes)
	require.NoError(t, err)
	f.Options = Options{
		Dir: filepath.Join(f.root, "docs"), Languages: languages, Models: map[string]string{}, MaxConcurrent: 4, MaxAttempts: 3,
		Limits: gateway.Limits{MaxTokens: 16384, MaxRetries: 2, Backoff: time.Millisecond},
	}
	for _, language := range languages {
		f.Models[language.Code] = "model-" + language.Code
	}
	return f
}

// pages is a tree whose navigation lists these pages, each of which says "About" and its name.
func pages(names ...string) files {
	tree := files{"docs/docs.json": `{"navigation": {"pages": ["` + strings.Join(names, `", "`) + `"]}}`}
	for _, name := range names {
		tree["docs/"+name+".mdx"] = "About " + name + " and `code`.\n"
	}
	return tree
}

func (f *fixture) run() *Report {
	f.t.Helper()
	report, err := Run(f.t.Context(), f.Options)
	require.NoError(f.t, err)
	return report
}

func (f *fixture) write(tree files) { gittest.Write(f.t, f.root, tree) }

// read is a file of the docs, or empty if it is not there.
func (f *fixture) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(f.Dir, name))
	return string(text)
}

// snapshot is every file with its content and the time of its last write.
func (f *fixture) snapshot() files {
	all := files{}
	require.NoError(f.t, filepath.WalkDir(f.root, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := os.Lstat(path); err == nil && !entry.IsDir() {
			text, _ := os.ReadFile(path)
			all[path] = info.ModTime().String() + "\n" + string(text)
		}
		return err
	}))
	return all
}

// sent is the text of the requests since it was last called.
func (f *fixture) sent() string {
	var text strings.Builder
	for _, request := range f.gateway.Take() {
		text.WriteString(request.Text)
	}
	return text.String()
}

// settled requires that the audit finds nothing broken, and that another run asks nothing and changes nothing.
func (f *fixture) settled() {
	f.t.Helper()
	report, err := audit.Run(f.t.Context(), audit.Options{Dir: f.Dir})
	require.NoError(f.t, err)
	assert.Empty(f.t, report.Sections())
	f.gateway.Take()
	before := f.snapshot()
	assert.Empty(f.t, f.run().Translated)
	assert.Empty(f.t, f.sent())
	assert.Equal(f.t, before, f.snapshot())
}

// ru is the fake's translation of each «marked» stretch of a text.
func ru(text string) string {
	parts := strings.FieldsFunc(" "+text, func(r rune) bool { return r == '«' || r == '»' })
	for i := 1; i < len(parts); i += 2 {
		parts[i] = gatewaytest.Translate(parts[i])
	}
	return strings.Join(parts, "")[1:]
}
