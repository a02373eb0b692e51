package settings

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// Target is what a scheduled job works on, and where its issue or pull request goes.
type Target struct {
	// Address is the repository's, or empty for a plain folder. Ref is empty for its default branch.
	Address string `json:"address,omitempty"`
	Ref     string `json:"ref,omitempty"`
	// Dir is the folder. In a repository it is relative, and empty for . or ./docs.
	Dir string `json:"dir,omitempty"`
	// GitHub is owner/name, or empty. OnGitHub says that Address is on the same server, which may then get the token.
	GitHub   string `json:"github,omitempty"`
	APIBase  string `json:"apiBase,omitempty"`
	OnGitHub bool   `json:"onGitHub,omitempty"`
}

// AuditTarget is the target of the scheduled audit.
func (s *Settings) AuditTarget() (Target, error) {
	if s.config.Docs.Audit == nil {
		return Target{}, usage.Errorf("the job has nothing to audit; set docs.audit")
	}
	file := s.audit
	return s.target("docs.audit", config.EnvDocsAuditToken, Target{Address: file.Repo, Ref: file.Ref, Dir: file.Dir, GitHub: file.GitHub, APIBase: file.APIBase})
}

// TranslateTarget is the target of the scheduled translation.
func (s *Settings) TranslateTarget() (Target, error) {
	if s.config.Docs.Translate == nil {
		return Target{}, usage.Errorf("the job has nothing to translate; set docs.translate")
	}
	file := s.translate
	t := Target{Dir: file.Dir, GitHub: file.GitHub}
	t.Address, _ = s.text("", "TRANSLATE_REPO", "translate.repo", file.Repo)
	t.Ref, _ = s.text("", "TRANSLATE_BASE", "translate.base", file.Base)
	t.APIBase, _ = s.text("", "TRANSLATE_API_BASE", "translate.apiBase", file.APIBase)
	t.Ref = strings.TrimPrefix(t.Ref, "refs/heads/")
	t, err := s.target("docs.translate", config.EnvTranslateToken, t)
	switch {
	case err != nil:
	case t.Address != "" && t.GitHub == "":
		err = s.config.Source.Errorf("docs.translate.repo", "this is not on GitHub; set docs.translate.github to the owner/name that gets the pull request")
	case t.Address == "" && t.GitHub != "":
		err = s.config.Source.Errorf("docs.translate.github", "a pull request needs docs.translate.repo")
	}
	return t, err
}

// target checks a target from the config, and expands its short forms, such as owner/name for a clone URL.
func (s *Settings) target(key, tokenVar string, t Target) (Target, error) {
	source := s.config.Source
	api, err := url.Parse(cmp.Or(t.APIBase, "https://api.github.com"))
	if err != nil || api.Host == "" || api.User != nil || api.Scheme != "https" && api.Scheme != "http" {
		return Target{}, source.Errorf(key+".apiBase", "expected an http or https URL without credentials")
	}
	if t.GitHub != "" {
		owner, name, ok := notify.SplitRepo(t.GitHub)
		if !ok {
			return Target{}, source.Errorf(key+".github", "expected owner/name")
		}
		t.GitHub = owner + "/" + name
	}
	if t.Address = strings.TrimSpace(t.Address); t.Address == "" {
		if t.Ref != "" {
			return Target{}, source.Errorf(key, "a branch or ref needs repo")
		}
		if t.Dir = s.config.Path(t.Dir); t.Dir == "" {
			t.Dir = Find(s.config.Path("."))
		}
		return t, nil
	}
	if t.Dir = strings.Trim(strings.ReplaceAll(t.Dir, `\`, "/"), "/"); t.Dir != "" && !filepath.IsLocal(t.Dir) {
		return Target{}, source.Errorf(key+".dir", "with repo, this is a path inside the repository")
	}
	server := url.URL{Scheme: api.Scheme, Host: strings.TrimPrefix(api.Host, "api.")}
	if owner, name, short := notify.SplitRepo(t.Address); short && !strings.Contains(t.Address, "://") {
		t.Address = server.JoinPath(owner, name+".git").String()
	} else if !strings.Contains(t.Address, ":") {
		t.Address = s.config.Path(t.Address)
	}
	address, err := url.Parse(t.Address)
	switch web := strings.HasPrefix(strings.ToLower(t.Address), "http"); {
	case web && (err != nil || address.User != nil):
		secret.AddURL(t.Address)
		return Target{}, source.Errorf(key+".repo", "expected a URL without credentials; the token goes in %s", tokenVar)
	case err == nil && strings.EqualFold(address.Hostname(), server.Hostname()):
		t.OnGitHub = true
		t.GitHub = cmp.Or(t.GitHub, repoName(address.Path))
	case strings.HasPrefix(t.Address, "git@"+server.Hostname()+":"):
		_, path, _ := strings.Cut(t.Address, ":")
		t.GitHub = cmp.Or(t.GitHub, repoName(path))
	}
	return t, nil
}

func repoName(path string) string {
	if owner, name, ok := notify.SplitRepo(strings.TrimPrefix(path, "/")); ok {
		return owner + "/" + name
	}
	return ""
}
