package config

import "github.com/hookcanary/hookcanary/internal/platform/yamlfile"

// The credentials of the docs jobs.
const (
	EnvDocsAuditToken   = "DOCS_AUDIT_GITHUB_TOKEN"
	EnvTranslateToken   = "TRANSLATE_GITHUB_TOKEN"
	EnvTranslateBaseURL = "TRANSLATE_LLM_BASE_URL"
	EnvTranslateAPIKey  = "TRANSLATE_LLM_API_KEY"
)

// Docs holds the settings of the two docs jobs. A job that is nil is not configured.
type Docs struct {
	Audit     *DocsAudit     `json:"audit,omitempty"`
	Translate *DocsTranslate `json:"translate,omitempty"`
}

// DocsAudit says what the audit reads, and where its issue is kept.
type DocsAudit struct {
	// Repo is a git URL, or owner/name on GitHub. It is empty for a plain folder.
	Repo string `json:"repo,omitempty"`
	// Ref is a branch, tag or commit of Repo; by default, its default branch.
	Ref string `json:"ref,omitempty"`
	// Dir holds docs.json. It is relative to the root of Repo, or else to the config file.
	Dir string `json:"dir,omitempty"`
	// MaxAge is the number of days after which an unchanged page is reported as stale.
	MaxAge *int `json:"maxAge,omitempty"`
	// GitHub is the owner/name that keeps the issue; by default, the one in Repo.
	GitHub string `json:"github,omitempty"`
	// APIBase is the address of GitHub's API, for GitHub Enterprise.
	APIBase string `json:"apiBase,omitempty"`
	// Deadline limits one run; by default, an hour.
	Deadline yamlfile.Duration `json:"deadline,omitempty"`
}

// DocsTranslate says what is translated, by which models, and where the pull request goes.
type DocsTranslate struct {
	// Repo is a git URL, or owner/name on GitHub. It is empty for a plain folder, which is translated in place.
	Repo string `json:"repo,omitempty"`
	// Base is the branch that is translated; by default, the default branch.
	Base string `json:"base,omitempty"`
	// Dir holds docs.json. It is relative to the root of Repo, or else to the config file.
	Dir string `json:"dir,omitempty"`
	// GitHub is the owner/name that gets the pull request; by default, the one in Repo.
	GitHub string `json:"github,omitempty"`
	// APIBase is the address of GitHub's API, for GitHub Enterprise.
	APIBase string `json:"apiBase,omitempty"`
	// Validate is a shell command that must succeed in Dir before anything is pushed.
	Validate string `json:"validate,omitempty"`
	// Deadline limits one run; by default, six hours.
	Deadline yamlfile.Duration `json:"deadline,omitempty"`

	// Languages are codes, such as de.
	Languages []string `json:"languages,omitempty"`
	// Model serves every language, in place of Models.
	Model  string     `json:"model,omitempty"`
	Models ModelTiers `json:"models,omitzero"`
	// Tiers moves languages to another tier.
	Tiers map[string]int `json:"tiers,omitempty"`
	// Keep lists terms that stay in English.
	Keep []string `json:"keep,omitempty"`
	// Cache is the cache file.
	Cache string `json:"cache,omitempty"`
	// MaxConcurrent is the number of requests at once.
	MaxConcurrent int `json:"maxConcurrent,omitempty"`
	// MaxAttempts is how often a page is asked for while the answer is bad.
	MaxAttempts int `json:"maxAttempts,omitempty"`
	// MaxRetries is how often a request that failed is sent again.
	MaxRetries *int `json:"maxRetries,omitempty"`
	// MaxTokens limits one answer, and Budget the input and output of a whole run.
	MaxTokens int `json:"maxTokens,omitempty"`
	Budget    int `json:"budget,omitempty"`
}

// ModelTiers names the model of each tier of languages.
type ModelTiers struct {
	Tier1 string `json:"tier1,omitempty"`
	Tier2 string `json:"tier2,omitempty"`
	Tier3 string `json:"tier3,omitempty"`
}
