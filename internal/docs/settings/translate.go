package settings

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/docs/gateway"
	"github.com/hookcanary/hookcanary/internal/docs/site"
	"github.com/hookcanary/hookcanary/internal/docs/translate"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// nilIfZero turns 0, which means that the config file leaves a number out, into nil.
func nilIfZero(n int) *int {
	if n == 0 {
		return nil
	}
	return &n
}

// Translate is the options for translating a folder. An empty name stands for the configured one.
func (s *Settings) Translate(dir string) (translate.Options, error) {
	file := s.translate
	options := translate.Options{
		Dir:           s.folder(dir, file.Repo, file.Dir),
		Cache:         s.cache(),
		Languages:     s.languages(),
		Keep:          file.Keep,
		MaxConcurrent: s.number("concurrency", "TRANSLATE_MAX_CONCURRENT", "translate.maxConcurrent", nilIfZero(file.MaxConcurrent), 1, 4),
		MaxAttempts:   s.number("", "TRANSLATE_MAX_ATTEMPTS", "translate.maxAttempts", nilIfZero(file.MaxAttempts), 1, 3),
		Limits: gateway.Limits{
			MaxTokens:  int64(s.number("", "TRANSLATE_MAX_TOKENS", "translate.maxTokens", nilIfZero(file.MaxTokens), 1, 16384)),
			Budget:     int64(s.number("budget", "TRANSLATE_BUDGET", "translate.budget", nilIfZero(file.Budget), 0, 0)),
			MaxRetries: s.number("", "TRANSLATE_MAX_RETRIES", "translate.maxRetries", file.MaxRetries, 0, 5),
			Backoff:    500 * time.Millisecond,
		},
		DryRun: s.flags["dry-run"] == "true",
	}
	if len(options.Languages) == 0 {
		options.Languages = site.DefaultLanguages
	}
	options.Models = s.models(options.Languages)
	switch force, place := s.text("force", "TRANSLATE_FORCE", "translate", ""); strings.ToLower(force) {
	case "1", "true", "yes", "on":
		options.Force = time.Now()
	case "", "0", "false", "no", "off":
	default:
		s.err = cmp.Or(s.err, usage.Errorf("%s: %q is neither true nor false", place, force))
	}
	return options, s.err
}

func (s *Settings) models(languages []site.Language) map[string]string {
	file := s.translate
	byTier := []string{1: cmp.Or(file.Models.Tier1, "claude-sonnet-4-6"), cmp.Or(file.Models.Tier2, "claude-haiku-4-5"), cmp.Or(file.Models.Tier3, "claude-haiku-4-5")}
	tiers := map[string]int{}
	for _, code := range slices.Sorted(maps.Keys(file.Tiers)) {
		if _, err := site.ParseLanguages(s.config.Source.Place("docs.translate.tiers"), code); err != nil {
			s.err = cmp.Or(s.err, err)
		} else if tier := file.Tiers[code]; tier < 1 || tier >= len(byTier) {
			s.err = cmp.Or(s.err, s.config.Source.Errorf("docs.translate.tiers."+code, "the tier is 1, 2 or 3"))
		} else {
			tiers[site.LanguageCode(code)] = tier
		}
	}
	model, _ := s.text("model", "TRANSLATE_MODEL", "translate.model", file.Model)
	models := map[string]string{}
	for _, language := range languages {
		models[language.Code] = cmp.Or(model, byTier[cmp.Or(tiers[language.Code], language.Tier)])
	}
	return models
}
