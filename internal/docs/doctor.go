package docs

import (
	"context"
	"errors"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/docs/docsjson"
	"github.com/hookcanary/hookcanary/internal/docs/settings"
	"github.com/hookcanary/hookcanary/internal/ops/doctor"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

type exam struct{ *doctor.Exam }

func (e exam) docsAudit(ctx context.Context) {
	e.Reporting()
	s := settings.New(e.Config, nil)
	target, err := s.AuditTarget()
	if err == nil {
		_, err = s.Audit(".")
	}
	if !e.docs(target, err) || !e.ListOptional(config.EnvDocsAuditToken, "the token with which the audit's issue is kept; without it, Slack alone") {
		return
	}
	if target.GitHub == "" {
		e.Check("GitHub", "", doctor.Warning{Err: errors.New("the token is set, but no issue will be kept; set docs.audit.github")})
		return
	}
	e.GitHub(ctx, target.APIBase, target.GitHub, config.EnvDocsAuditToken)
}

func (e exam) translate(ctx context.Context) {
	e.Reporting()
	e.RequireSet(config.EnvTranslateBaseURL, "the translating model's gateway")
	e.RequireSet(config.EnvTranslateAPIKey, "the gateway's key")
	s := settings.New(e.Config, nil)
	target, err := s.TranslateTarget()
	if err == nil {
		_, err = s.Translate(".")
	}
	if e.docs(target, err); target.Address == "" {
		return
	}
	e.RequireSet(config.EnvTranslateToken, "the token with which the branch is pushed and the pull request kept")
	if err == nil && secret.Get(config.EnvTranslateToken) != "" {
		e.GitHub(ctx, target.APIBase, target.GitHub, config.EnvTranslateToken)
	}
}

// docs checks a job's settings, and its folder if that is on this machine. Only a run fetches a repository.
func (e exam) docs(target settings.Target, err error) (ok bool) {
	found := target.Address
	if err == nil && found == "" {
		found = target.Dir
		_, err = docsjson.Load(found)
	}
	e.Check("config", found, err)
	return err == nil
}
