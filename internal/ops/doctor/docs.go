package doctor

import (
	"context"
	"errors"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/docs/docsjson"
	"github.com/hookcanary/hookcanary/internal/docs/settings"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

func (e *exam) docsAudit(ctx context.Context) {
	e.reporting()
	s := settings.New(e.config, nil)
	target, err := s.AuditTarget()
	if err == nil {
		_, err = s.Audit(".")
	}
	if !e.docs(target, err) || !e.may(config.EnvDocsAuditToken, "the token with which the audit's issue is kept; without it, Slack alone") {
		return
	}
	if target.GitHub == "" {
		e.check("GitHub", "", warning{errors.New("the token is set, but no issue will be kept; set docs.audit.github")})
		return
	}
	e.github(ctx, target.APIBase, target.GitHub, config.EnvDocsAuditToken)
}

func (e *exam) translate(ctx context.Context) {
	e.reporting()
	e.needs(config.EnvTranslateBaseURL, "the translating model's gateway")
	e.needs(config.EnvTranslateAPIKey, "the gateway's key")
	s := settings.New(e.config, nil)
	target, err := s.TranslateTarget()
	if err == nil {
		_, err = s.Translate(".")
	}
	if e.docs(target, err); target.Address == "" {
		return
	}
	e.needs(config.EnvTranslateToken, "the token with which the branch is pushed and the pull request kept")
	if err == nil && secret.Get(config.EnvTranslateToken) != "" {
		e.github(ctx, target.APIBase, target.GitHub, config.EnvTranslateToken)
	}
}

// docs checks a job's settings, and its folder if that is on this machine. Only a run fetches a repository.
func (e *exam) docs(target settings.Target, err error) (ok bool) {
	found := target.Address
	if err == nil && found == "" {
		found = target.Dir
		_, err = docsjson.Load(found)
	}
	e.check("config", found, err)
	return err == nil
}
