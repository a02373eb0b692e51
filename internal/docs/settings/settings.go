// Package settings turns flags, the environment and the config file, in that order, into the options of the docs jobs.
package settings

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/docs/audit"
	"github.com/hookcanary/hookcanary/internal/docs/docsjson"
	"github.com/hookcanary/hookcanary/internal/docs/site"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// Settings reads one config. Each getter keeps the first error, which the caller returns at the end.
type Settings struct {
	config *config.Config
	// flags holds the flags that were given, by name.
	flags     map[string]string
	audit     config.DocsAudit
	translate config.DocsTranslate
	err       error
}

// New takes the flags that were given, by name without dashes. A scheduled run has none.
func New(c *config.Config, flags map[string]string) *Settings {
	s := &Settings{config: c, flags: flags}
	if c.Docs.Audit != nil {
		s.audit = *c.Docs.Audit
	}
	if c.Docs.Translate != nil {
		s.translate = *c.Docs.Translate
	}
	return s
}

// text returns a setting from its flag, or else its variable, or else the config file. place names that source for an
// error message.
func (s *Settings) text(flag, variable, key, inFile string) (value, place string) {
	if value, given := s.flags[flag]; given {
		return strings.TrimSpace(value), "--" + flag
	}
	if value := strings.TrimSpace(os.Getenv(variable)); value != "" {
		return value, variable
	}
	return inFile, s.config.Source.Place("docs."+key) + ": docs." + key
}

// number is text for a whole number of at least least. inFile is nil if the config file does not set it.
func (s *Settings) number(flag, variable, key string, inFile *int, least, fallback int) int {
	written := ""
	if inFile != nil {
		written = strconv.Itoa(*inFile)
	}
	value, place := s.text(flag, variable, key, written)
	if value == "" {
		return fallback
	}
	n, err := strconv.Atoi(strings.ReplaceAll(value, "_", ""))
	if err != nil || n < least {
		s.err = cmp.Or(s.err, usage.Errorf("%s: %q is not a whole number of %d or more", place, value, least))
	}
	return n
}

func (s *Settings) languages() []site.Language {
	value, place := s.text("languages", "TRANSLATE_LANGUAGES", "translate.languages", strings.Join(s.translate.Languages, ","))
	languages, err := site.ParseLanguages(place, value)
	s.err = cmp.Or(s.err, err)
	return languages
}

func (s *Settings) cache() string {
	return cmp.Or(s.flags["cache"], s.config.Path(s.translate.Cache))
}

// folder is the docs folder of a manual run: the command's argument, or else the config's dir, or else . or ./docs.
func (s *Settings) folder(named, repo, inFile string) string {
	if named != "" {
		return named
	}
	if inFile != "" && (repo == "" || docsjson.Name(s.config.Path(inFile)) != "") {
		return s.config.Path(inFile)
	}
	return Find(".")
}

// Find is the folder under root that holds the docs, when none is named.
func Find(root string) string {
	if docsjson.Name(root) == "" && docsjson.Name(root+"/docs") != "" {
		return root + "/docs"
	}
	return root
}

// Audit is the options for auditing a folder. An empty name stands for the configured one.
func (s *Settings) Audit(dir string) (audit.Options, error) {
	options := audit.Options{
		Dir:        s.folder(dir, s.audit.Repo, s.audit.Dir),
		MaxAgeDays: s.number("max-age", "DOCS_AUDIT_MAX_AGE_DAYS", "audit.maxAge", s.audit.MaxAge, 0, 180),
		Now:        time.Now(),
		Cache:      s.cache(),
	}
	for _, language := range s.languages() {
		options.Languages = append(options.Languages, language.Code)
	}
	return options, s.err
}
